"""Times the contenders of one case in turns, and judges their results."""

import math
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from .model import CAPPED, OURS, Case, Family, Outcome, fastest
from .process import Worker, WorkerError, environment

# A peer gets no more turns once it takes this many times as long as another.
HOPELESS = 1.5
# A first run pays for fresh memory, so it gets a second unless it took longer than this.
LONG_SECONDS = 8


@dataclass(frozen=True)
class Rules:
    threads: int
    isa: str
    also_isa: str
    turns: int
    budget: float
    time_cap: float
    memory_cap: int


class Contest:
    def __init__(self, family: Family, case: Case, rules: Rules, known: dict[str, Outcome]):
        self.family = family
        self.case = case
        self.rules = rules
        self.outcomes = dict(known)
        self.workers: dict[str, Worker] = {}
        self.spent: dict[str, float] = {}

    def run(self, names: list[str], folder: Path) -> dict[str, Outcome]:
        """Adds the outcomes of the named contenders, on the input in `folder`, to those known."""
        with ExitStack() as stack:
            for name in names:
                self.workers[name] = stack.enter_context(closing(self._launch(name)))
                self.outcomes[name], self.spent[name] = Outcome(), 0
            self._prepare(folder)
            for _ in range(self.rules.turns):
                for name in list(self.workers):
                    self._give_turn(name)
        peers = [self.outcomes[name] for name in self.case.peers if name in self.outcomes]
        if peers and all(each.score is None for each in peers):
            self.outcomes[OURS].fault = self.outcomes[OURS].fault or "no peer to check it"
        return self.outcomes

    def _threads(self, name: str) -> int:
        return 1 if self.case.on_ranks and name == OURS else self.rules.threads

    def _launch(self, name: str) -> Worker:
        ranks = self.rules.threads if self.case.on_ranks and name == OURS else 0
        isa = self.rules.also_isa if name == CAPPED else self.rules.isa
        return Worker(ranks, environment(self._threads(name), isa))

    def _prepare(self, folder: Path) -> None:
        """All load their input at once, and none runs until all are ready."""
        for name, worker in self.workers.items():
            worker.connect()
            order = self.family.name, self.case.name, name, folder
            worker.send((*order, self._threads(name), self.rules.memory_cap))
        for name, worker in list(self.workers.items()):
            try:
                worker.receive(self.rules.time_cap)
                worker.pause()
            except WorkerError as error:
                self._retire(name, str(error))

    def _give_turn(self, name: str) -> None:
        worker, outcome = self.workers[name], self.outcomes[name]
        try:
            worker.resume()
            worker.send(outcome.score is None)
            times, peaks = zip(*worker.receive(self._cap(name)), strict=True)
            if outcome.score is None:
                outcome.score, outcome.megabytes = (
                    worker.receive(self.rules.time_cap)[0],
                    sum(peaks),
                )
            worker.pause()
        except WorkerError as error:
            self._retire(name, str(error))
            return
        outcome.seconds = min(outcome.seconds or math.inf, min(times[0]) / self.case.calls)
        outcome.runs += len(times[0])
        self.spent[name] += sum(times[0])
        self._judge()
        hopeless = name in self.case.peers and outcome.seconds > HOPELESS * self._time_to_beat()
        budget = self.rules.budget if outcome.runs > 1 else max(self.rules.budget, LONG_SECONDS)
        if hopeless or name in self.case.yardsticks or self.spent[name] > budget:
            self._retire(name, "")

    def _time_to_beat(self) -> float:
        best = fastest(self.outcomes, list(self.case.peers))
        return (best and self.outcomes[best].seconds) or math.inf

    def _cap(self, name: str) -> float:
        if name not in self.case.peers or self.outcomes[name].runs:
            return self.rules.time_cap
        return min(self.rules.time_cap, self.family.patience * self._time_to_beat() + 1)

    def _judge(self) -> None:
        scores = {
            name: each.score for name, each in self.outcomes.items() if each.score is not None
        }
        peers = [scores[name] for name in self.case.peers if name in scores]
        exempt = self.case.yardsticks | ({} if self.family.judges_peers else self.case.peers)
        for name in scores.keys() - exempt.keys() if peers else ():
            standard = peers[0] if self.family.judges_peers else min(peers)
            if not self.case.accept(scores[name], standard):
                self.outcomes[name].fault = f"{self.family.score_name} not accepted"

    def _retire(self, name: str, fault: str) -> None:
        self.workers.pop(name).close()
        self.outcomes[name].fault = self.outcomes[name].fault or fault
