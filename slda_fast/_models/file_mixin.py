"""`fit_file`, for the models of text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, TypeVar

from sklearn.base import clone

from slda_fast._files import StrPath

Self = TypeVar("Self", bound="FitFileMixin")


class FitFileMixin:
    missing: Any
    remarks_: list[str]
    _reads_punctuation: ClassVar[bool] = False  # the setting of the model's Tokenizer

    def fit_file(
        self: Self,
        path: StrPath,
        text: str | Sequence[str],
        label: str | Sequence[str],
        *,
        task: str | None = None,
        missing: Any = None,
        checkpoint: StrPath | None = None,
        **options: Any,
    ) -> Self:
        """Learn from every row of a file, in memory that does not grow with the rows.

        It is `slda-fast fit --stream --holdout 0`. Rows with no text are skipped, and rows with
        an empty label are unlabelled. Classes are strings, as the file spells them.

        Parameters
        ----------
        path : str or path-like
            Any table that `read_table` reads.
        text : str or list of str
            The column of text, or several to join.
        label : str or list of str
            The column to predict, or several that hold numbers, or 0 and 1.
        task : {"classify", "regress"}, optional
            By default it follows the model's parameters or, if they leave it open, the labels.
        missing : number, str or list of them, optional
            Labels that mean no answer. If given, it replaces the model's parameter of that name.
        checkpoint : str or path-like, optional
            Progress is kept in this file, and a killed fit resumes from it.
        **options
            The reading options of `read_table`, such as `encoding` and `label_separator`.

        Returns
        -------
        self
            The fitted model. Its `remarks_` list what was read and skipped; they are not saved.
        """
        # They need pandas, which a fit to lists of strings does not.
        from slda_fast._models.table_fit import TableFit
        from slda_fast._tables.labelled import LabelledTable

        # A copy is fitted, so that a failure leaves an earlier fit as it was.
        model = clone(self)
        fixed = self._fixed_task()
        if task and fixed and task != fixed:
            raise ValueError(f"task={task!r} conflicts with the model, which is set to {fixed}.")
        model.missing = options["missing"] = self.missing if missing is None else missing
        table = LabelledTable(path, text, label, task=task or fixed, stream=True, **options)
        remarks = [*table.remarks, table.describe_task()]
        model.remarks_ = remarks + TableFit(model, table, checkpoint=checkpoint).fit()
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        parameters = model.get_params(deep=False)
        vars(self).update({k: v for k, v in vars(model).items() if k not in parameters})
        self.missing = model.missing
        return self

    def _fixed_task(self) -> str | None:
        """The task that the model's parameters choose, if they do."""
        raise NotImplementedError
