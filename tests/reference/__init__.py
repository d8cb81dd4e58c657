"""The variational models' equations in float64, token by token, with no regard for speed.

(S n) is equation n of the supplement on NUF-SLDA and NCF-SLDA; docs/models.md lists its misprints.
Only bridge.py imports slda_fast.
"""
