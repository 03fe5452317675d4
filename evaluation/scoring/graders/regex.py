"""A regular expression matches somewhere in the output."""

from evaluation.scoring.graders.base import quoted, verdict
from evaluation.scoring.graders.patterns import Pattern, find_last
from evaluation.scoring.graders.text import TextGrader
from evaluation.trial import Score
from everdict.errors import Invalid
from everdict.specs.expressions import compiled


class Regex(TextGrader):
    """Without a `pattern`, each case's expected value is the pattern."""

    pattern: Pattern | None = None
    ignore_case: bool = False
    negate: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.pattern is not None:
            compiled(self.pattern, "pattern")
            if self.value is not None:
                raise Invalid("takes pattern or value, not both.")

    @property
    def fixed(self) -> str | None:
        return self.pattern or self.value

    def check_expected(self, expected: str) -> None:
        if self.pattern:
            return
        if not expected:
            raise Invalid("is empty, and every output matches that. Give a pattern.")
        compiled(expected)

    async def compare(self, output: str, expected: str) -> Score:
        pattern = self.pattern or expected
        flags = "(?i)" if self.ignore_case else ""
        found = await find_last(flags + pattern, output, any_will_do=True) is not None
        finding = "matches" if found else "does not match"
        return verdict(found != self.negate, f"The output {finding} {quoted(pattern)}.")
