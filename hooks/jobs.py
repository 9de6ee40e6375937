"""One attempt of a `run` hook."""

from gateway.ports.failures import DeliveryError
from gateway.processes.endings import end_of, fault_of, output_of
from gateway.processes.jobs import Job, started

__all__ = ["Job", "run_job"]


async def run_job(job: Job) -> None:
    """Raises `DeliveryError`, with the end of the output, unless the command exits with 0."""
    async with started(job) as group:
        ended = await group.wait(job.timeout.total_seconds())
    if fault := fault_of(job, ended):
        raise DeliveryError(f"{fault}\n{end_of(output_of(job, ended))}".strip())
