"""What staff decided about one student's assignment, apart from any work."""

from collections.abc import Mapping

from pydantic import BaseModel

from autograder.model.standing import Standing


class Ruling(BaseModel):
    is_excused: bool = False

    def apply(self, standing: Standing, points: Mapping[str, float]) -> Standing:
        return Standing(standing.student, "excused", due=standing.due) if self.is_excused else standing
