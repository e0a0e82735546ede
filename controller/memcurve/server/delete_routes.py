"""Deleting a run over REST."""

from fastapi import APIRouter, HTTPException

from memcurve.errors import InputError
from memcurve.server.run_routes import Run, TheLab
from memcurve.upkeep.deletion import CacheUnreachableError, Deleted, UnknownRunError, delete_runs

router = APIRouter(prefix="/v1/runs", tags=["runs"])


@router.delete("/{id}")
def delete_run(lab: TheLab, run: Run) -> Deleted:
    """Removes a run that is not going, with the uploads and cached embeddings that no other run uses."""
    try:
        (deleted,) = delete_runs([run.id], lab.home, lab.database)
    except InputError as error:
        raise HTTPException(404 if isinstance(error, UnknownRunError) else 409, str(error)) from None
    except CacheUnreachableError as error:
        raise HTTPException(503, str(error)) from None
    return deleted
