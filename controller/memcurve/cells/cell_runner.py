"""Running one cell to its end, whatever that is."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from memcurve.cells.cell import Meter
from memcurve.cells.recorder import CellLedger, Recorder
from memcurve.cells.session import Session
from memcurve.cells.stopping import Stop
from memcurve.interrupts import shielded
from memcurve.launchers.base import LaunchRequest
from memcurve.launchers.clients import key_masker
from memcurve.launchers.instruments import Instruments
from memcurve.models.chat_setup import note_spending
from memcurve.models.chats import ChatOutageError, SpendingCapError
from memcurve.models.recordings import begin_recording, note_replay
from memcurve.models.reranker import note_reranker, offer_reranker
from memcurve.plans.candidates import Candidate
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measuring import subject_of
from memcurve_collector.watch import CollectorError, WatchSpec
from memcurve_models.control import GatewayError
from memcurve_models.settings import ModelUnavailable
from memcurve_results.database import StoredRun
from memcurve_suites.api import CellFailedError
from memcurve_suites.common.script import Script

INTERRUPTED = CellFailedError("the run was interrupted", "stopped")
AT_THE_CAP = CellFailedError("the run reached its spending cap", "stopped")


@dataclass(frozen=True, slots=True, kw_only=True)
class CellRunner:
    """What all cells of a run share."""

    plan: Plan
    script: Script
    manifest: Manifest
    stored: StoredRun
    instruments: Instruments
    scratch: Path
    progress: Progress
    unready: Mapping[tuple[str, str], CellFailedError] = field(default_factory=dict)
    others_were_going: Callable[[], bool] = lambda: False
    stop: Stop = field(default_factory=Stop)
    at_once: int = 1
    """How many cells may be running."""

    def run(self, record: CellRecord, candidate: Candidate) -> None:
        """A failure of the system is written down as the cell's result. Any other is written down and raised."""
        recorder, hide = self._recorder(record), key_masker(candidate)
        recorder.others_were_going = self.others_were_going
        # What went on before this cell is no concern of its own.
        self.others_were_going()
        try:
            record.state = "running"
            self.stored.save_manifest(self.manifest)
            self.progress.cell_started(record, len(self.manifest.cells))
            self._launch_and_measure(record, candidate, recorder)
            record.state = "done"
        except CellFailedError as failure:
            failure.args = (hide(str(failure)),)
            self._write_off(record, recorder, failure)
        except (ModelUnavailable, GatewayError) as error:
            self._write_off(record, recorder, CellFailedError(f"its embedding model is not available. {error}"))
        except ChatOutageError as error:
            self._write_off(record, recorder, CellFailedError(f"its chat model is not available. {error}"))
        except SpendingCapError:
            self._write_off(record, recorder, AT_THE_CAP)
            raise
        except CollectorError as error:
            self._write_off(record, recorder, CellFailedError(f"it could not be watched. {error}"))
        except KeyboardInterrupt:
            self._write_off(record, recorder, INTERRUPTED)
            raise
        except Exception as error:
            # Also after the last stage, whose figures may be what could not be saved.
            self._write_off(record, recorder, CellFailedError(f"the lab itself failed: {error!r}"), always=True)
            raise
        finally:
            with shielded():
                shutil.rmtree(self._folder(record), ignore_errors=True)
                record.database, record.log_tail = recorder.database, hide(record.log_tail)
                note_spending(self.manifest, self.instruments.gateway)
                note_replay(self.instruments.gateway, self.manifest, record)
                self.stored.save_manifest(self.manifest)
                self.progress.cell_ended(record)

    def skip(self, record: CellRecord, why: CellFailedError = INTERRUPTED) -> None:
        """Writes the rows of a cell that will never start."""
        self._write_off(record, self._recorder(record), why)

    def take_over(self, record: CellRecord, why: CellFailedError, catch_up: Callable[[Recorder], None]) -> None:
        """Writes the missing rows of a cell that a cluster's node began, and will not end."""
        recorder = self._recorder(record)
        catch_up(recorder)
        self._write_off(record, recorder, why)

    def _launch_and_measure(self, record: CellRecord, candidate: Candidate, recorder: Recorder) -> None:
        if failure := self.unready.get((record.system, record.params)):
            raise failure
        if candidate.needs_embeddings:
            self.instruments.gateway.start()
        # A command or an image cannot declare a model, and the call that woke the gateway would pass the meter by.
        if may_rerank := bool(candidate.needs_reranker or candidate.entry.command or candidate.entry.image):
            offer_reranker(self.instruments.gateway, self.plan.models.reranker)
            note_reranker(self.instruments.gateway, self.manifest, load=candidate.needs_reranker)
        account = f"{self.manifest.run}-{record.number}"
        begin_recording(self.instruments.gateway, self.manifest, record)
        ledger = CellLedger(self.instruments.gateway, self.manifest, record, recorder)
        meter = Meter(
            self.instruments.gateway,
            account,
            declared=candidate.needs_embeddings,
            ledger=ledger,
            reranks=candidate.needs_reranker,
        )
        request = LaunchRequest(
            candidate=candidate,
            folder=self._folder(record),
            models_url=self.instruments.gateway.control.cell_url(account),
            watch=WatchSpec(
                run=self.manifest.run,
                system=record.system,
                params=record.params,
                repeat=record.repeat,
                database=candidate.entry.watch.database if candidate.entry.watch else None,
                database_password=candidate.database_password,
            ),
            agents=self._agents,
        )
        session = Session(
            whole_plan=self.plan,
            instruments=self.instruments,
            manifest=self.manifest,
            stored=self.stored,
            record=record,
            recorder=recorder,
            request=request,
            meter=meter,
            progress=self.progress,
            stop=self.stop,
            cells_at_once=self.at_once,
        )
        try:
            session.run(self.script)
        except CellFailedError:
            # A system that failed for want of its chat model is not to blame.
            ledger.check()
            raise
        if may_rerank:
            note_reranker(self.instruments.gateway, self.manifest, load=False)

    def _write_off(
        self, record: CellRecord, recorder: Recorder, failure: CellFailedError, *, always: bool = False
    ) -> None:
        """The stage in hand takes the failure's outcome; those after it were never reached."""
        with shielded():
            unfinished = [stage.size for stage in self.script.stages if stage.size not in recorder.finished_stages]
            if not unfinished and not always:
                record.state = "done"
                return
            record.state = "interrupted" if failure in (INTERRUPTED, AT_THE_CAP) else failure.outcome
            record.note = recorder.stopped_because(failure)
            for stage in unfinished:
                recorder.finish_stage(stage, failure.outcome if stage == unfinished[0] else "stopped", record.note)

    def _recorder(self, record: CellRecord) -> Recorder:
        return Recorder(self.stored, record.number, subject_of(self.manifest, record), self.script.agents)

    def _agents(self, salt: str) -> list[str]:
        id_mapping, agents = self.script.id_mapping, max(self.script.agents, self.plan.chosen_suite.agents)
        of_histories = (id_mapping.agent(history, salt) for history in range(agents))
        return [id_mapping.scratch_agent(salt), *of_histories, *self.script.other_agents(salt)]

    def _folder(self, record: CellRecord) -> Path:
        return self.scratch / f"cell-{record.number}"
