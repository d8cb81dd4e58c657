"""The wording term of `ThemeModel`: a linear model of words, pairs of words and pieces of words.

It is trained apart from the themes, and then blended with them. docs/themes.md has its equation.
"""
