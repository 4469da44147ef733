"""What `luxpano.measure` returns for one image."""

from typing import TYPE_CHECKING, Any

from luxpano.reports.survey.keys import measurement_keys
from luxpano.reports.survey.table import SurveyView
from luxpano.reports.survey.text import measurement_text

if TYPE_CHECKING:
    from luxpano.reports.survey.frame import SurveyTable


class MeasureResult(dict[str, Any]):
    """The keys of `measure --json`. `measurement` holds the same as typed values."""

    def __init__(self, view: SurveyView) -> None:
        assert view.measurement is not None
        super().__init__(measurement_keys(view.measurement))
        self.view, self.measurement = view, view.measurement

    def table(self) -> SurveyTable:
        """A row for each facing, as a survey has."""
        from luxpano.reports.survey.frame import survey_table

        return survey_table([self.view])

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        """What a notebook shows."""
        printer.text(measurement_text(self.measurement))
