"""One question's answers, shared out among markers: which are the same, which alike, and who has which.

It is kept in memory, so taking an answer writes nothing. Open pages renew their claims after a restart.
"""

import re
import threading
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection
from typing import NamedTuple

from autograder.course.by_hand.shown_work import Work
from autograder.gradebook.marksheet import FIELD, RECORD

# A page renews its claims while its marker is at work. Those of a closed one lapse.
CLAIM_SECONDS = 150
_WORD_BITS = 2048


class Marker(NamedTuple):
    login: str
    # Tells one person's open pages apart.
    tab: str


class PileEntry(NamedTuple):
    """One student's answer."""

    student: str
    # Its record in the gradebook's listing, which changes when it is graded again.
    record: str
    # `Work.version`. Identical answers are claimed and marked together.
    version: str
    # One bit for each word, chosen by its hash, so that two answers are compared in one step.
    words: int

    @property
    def graded(self) -> str:
        """The fingerprint and grader of the result that it was read from."""
        return self.record.rpartition(FIELD)[2]


class Pile:
    def __init__(self) -> None:
        self._lock, self._listing = threading.RLock(), ""
        self._claims: dict[Marker, tuple[set[str], float]] = {}
        # By the grade's id. Held work is left out.
        self.papers: dict[str, PileEntry] = {}
        self._by_version: dict[str, list[str]] = {}
        # The records of work that is held or being graded.
        self._unready: list[str] = []

    def refresh(self, listing: str, read: Callable[[Collection[str]], dict[str, Work]]) -> None:
        """`read` gives the work for some ids. It is asked only for what is new."""
        with self._lock:
            records = self._unready if listing == self._listing else listing.split(RECORD) if listing else []
            papers = dict(self.papers) if listing == self._listing else {}
            new = {}
            for record in records:
                answer_id, student, _ = record.split(FIELD)
                if (known := self.papers.get(answer_id)) and known.record == record:
                    papers[answer_id] = known
                else:
                    new[answer_id] = PileEntry(student, record, "", 0)
            found = read(list(new)) if new else {}
            for answer_id, work in found.items():
                papers[answer_id] = new.pop(answer_id)._replace(version=work.version, words=_words(work.text))
            if found or listing != self._listing:
                by_version = defaultdict(list)
                for answer_id, paper in papers.items():
                    by_version[paper.version].append(answer_id)
                self.papers, self._by_version = papers, dict(by_version)
            self._listing, self._unready = listing, [paper.record for paper in new.values()]

    def forget(self, answer_id: str) -> None:
        """Have the next refresh read this answer again."""
        with self._lock:
            if paper := self.papers.get(answer_id):
                self.papers, self._listing = self.papers | {answer_id: paper._replace(record="")}, "outdated"

    def identical(self, answer_id: str) -> list[str]:
        """The ids of the answers that are the same as this one, with its own."""
        with self._lock:
            return self._by_version[self.papers[answer_id].version] if answer_id in self.papers else []

    def hold(self, marker: Marker, ids: Collection[str]) -> dict[str, str]:
        """Make these the marker's only claims. Returns who has each that could not be claimed."""
        with self._lock:
            others = {version: who for version, who in self._others(marker).items() if who != marker.login}
            versions = {each: self.papers[each].version for each in ids if each in self.papers}
            self._claims[marker] = set(versions.values()) - others.keys(), time.monotonic() + CLAIM_SECONDS
            return {each: others[version] for each, version in versions.items() if version in others}

    def take(
        self, marker: Marker, pending: set[str], holding: Collection[str], skipped: Collection[str], like: str
    ) -> str | None:
        """Claim the free answer that is most like the answer `like`, as well as those that are being held."""
        with self._lock:
            self.hold(marker, holding)
            papers, others = self.papers, self._others(marker)
            barred = {papers[each].version for each in (*holding, *skipped) if each in papers}
            barred |= {version for version, who in others.items() if who != marker.login}
            free = [each for each in pending if each in papers and papers[each].version not in barred]
            # What the same person has on another page, which may be closed, comes last.
            free = [each for each in free if papers[each].version not in others] or free
            if not free:
                return None
            last = papers[like].words if like in papers else 0

            def shared_words(answer_id: str) -> float:
                words = papers[answer_id].words
                return (words & last).bit_count() / ((words | last).bit_count() or 1)

            chosen = max(free, key=shared_words)
            self.hold(marker, [*holding, chosen])
            return chosen

    def colleagues(self, marker: Marker) -> list[str]:
        """Who else has answers now."""
        with self._lock:
            return sorted(set(self._others(marker).values()) - {marker.login})

    def _others(self, marker: Marker) -> dict[str, str]:
        """Who has each version on another page."""
        now = time.monotonic()
        self._claims = {who: claim for who, claim in self._claims.items() if claim[1] > now}
        return {
            v: who.login for who, (versions, _) in self._claims.items() if who != marker for v in versions
        }


def _words(text: str | None) -> int:
    words = re.findall(r"\w+", (text or "").lower())
    return sum({1 << zlib.crc32(word.encode()) % _WORD_BITS for word in words})
