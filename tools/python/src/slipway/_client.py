"""The entry to the package."""

from __future__ import annotations

import builtins
import os
import uuid
from collections.abc import Iterable, Mapping
from typing import Any

from slipway import v1
from slipway._code_archive import pack_code
from slipway._errors import InvalidArgumentError, NotFoundError, show_warnings, warn
from slipway._experiment import Experiment
from slipway._launch import launch_context
from slipway._phase import Phase, phase_field
from slipway._router import Router
from slipway._settings import StrPath, read_settings
from slipway._specs import Spec, read_spec, to_overrides
from slipway._sweep import Sweep
from slipway._transport import Transport, until
from slipway._watch import Watch

_LARGEST_PAGE = 1000


class Listing(list[Experiment]):
    """Experiments. A watch with `after=listing.sequence` misses no later change to them."""

    sequence = 0


class Client:
    """Slipway's public API. Calls block, ride out a restart of the server, and are thread-safe.

    Each argument defaults to its variable, such as SLIPWAY_SERVER. With no server named, the first
    call finds or starts the user's own. `tls` is by default on for any server but one on loopback.
    """

    def __init__(
        self,
        server: str | None = None,
        *,
        watcher: str | None = None,
        token: str | None = None,
        token_file: StrPath | None = None,
        tls: bool | None = None,
        tls_ca_file: StrPath | None = None,
    ) -> None:
        settings = read_settings(server, watcher, token, token_file, tls, tls_ca_file)
        self._server = settings.server
        self._transport = Transport(Router(settings))
        self.stubs = self._transport.stubs

    def submit(
        self,
        spec: Spec,
        *,
        overrides: Mapping[str, Any] | None = None,
        namespace: str | None = None,
        priority: int | None = None,
        target: str | None = None,
        labels: Mapping[str, str] | None = None,
        annotations: Mapping[str, str] | None = None,
        after: Iterable[Experiment | str] | None = None,
        directory: StrPath | None = None,
        code: StrPath | None = None,
        request_id: str = "",
        dry_run: bool = False,
    ) -> Experiment:
        """Submits a spec file or a dict, exactly once however often the call has to be repeated.

        `overrides` maps paths such as "spec.Worker.replicas" to values. The job runs in
        `directory`, or in an uploaded copy of the directory `code`. By default it runs beside its
        file, or for a dict in the present directory. It starts once the experiments or ids of
        `after`, which take the place of the spec's own, have succeeded.
        """
        source = read_spec(spec)
        changes = to_overrides(
            overrides, labels, annotations, namespace=namespace, priority=priority, target=target
        )
        if after is not None:
            changes += to_overrides({"meta.after": _ids("after", after)})
        request = v1.CreateExperimentRequest(
            text=source.text,
            overrides=changes + self._code_override(code, directory),
            launch_context=launch_context(self._server, source.directory, directory),
            request_id=request_id or uuid.uuid4().hex,
            validate_only=dry_run,
        )
        created = self._transport.call(self.stubs.experiments.CreateExperiment, request)
        show_warnings([created])
        return Experiment(self._transport, created)

    def submit_all(
        self,
        specs: StrPath | Iterable[Spec],
        *,
        overrides: Mapping[str, Any] | None = None,
        namespace: str | None = None,
        priority: int | None = None,
        target: str | None = None,
        labels: Mapping[str, str] | None = None,
        annotations: Mapping[str, str] | None = None,
        directory: StrPath | None = None,
        code: StrPath | None = None,
        request_id: str = "",
        dry_run: bool = False,
    ) -> builtins.list[Experiment]:
        """Submits the documents of one file, or several specs: all of them, or none.

        The arguments are those of `submit`, and apply to each.
        """
        if isinstance(specs, Mapping | v1.ExperimentSpec):
            raise InvalidArgumentError("specs: give a file or a list; submit takes a single spec")
        if isinstance(specs, str | os.PathLike):
            sources, is_file = [read_spec(specs)], True
        else:
            sources, is_file = [read_spec(spec) for spec in specs], False
        if not sources:
            return []
        changes = to_overrides(
            overrides, labels, annotations, namespace=namespace, priority=priority, target=target
        )
        changes += self._code_override(code, directory)
        request_id = request_id or uuid.uuid4().hex
        request = v1.BatchCreateExperimentsRequest(
            launch_context=launch_context(self._server, sources[0].directory, directory),
            validate_only=dry_run,
        )
        if is_file:
            request.text, request.request_id = sources[0].text, request_id
            request.overrides.extend(changes)
        else:
            for number, source in enumerate(sources, 1):
                each = request.requests.add(text=source.text, overrides=changes)
                each.request_id = request_id if number == 1 else f"{request_id}/{number}"
                if source.directory != sources[0].directory:
                    context = launch_context(self._server, source.directory, directory)
                    each.launch_context.CopyFrom(context)
        batch = self._transport.call(self.stubs.experiments.BatchCreateExperiments, request)
        show_warnings(batch.experiments)
        return self._experiments_of(batch)

    def sweep(
        self,
        spec: Spec,
        sweep: Mapping[str, Any] | None = None,
        *,
        overrides: Mapping[str, Any] | None = None,
        namespace: str | None = None,
        directory: StrPath | None = None,
        code: StrPath | None = None,
        request_id: str = "",
        dry_run: bool = False,
    ) -> Sweep:
        """Starts a search: the spec's own `sweep`, or this one. The rest is as for `submit`."""
        source = read_spec(spec)
        changes = to_overrides(None if sweep is None else {"sweep": sweep})
        changes += to_overrides(overrides, namespace=namespace)
        request = v1.CreateSweepRequest(
            text=source.text,
            overrides=changes + self._code_override(code, directory),
            launch_context=launch_context(self._server, source.directory, directory),
            request_id=request_id or uuid.uuid4().hex,
            validate_only=dry_run,
        )
        created = self._transport.call(self.stubs.sweeps.CreateSweep, request)
        show_warnings([created])
        return Sweep(self._transport, created)

    def get_sweep(self, sweep_id: str) -> Sweep:
        return Sweep(self._transport, v1.Sweep(id=sweep_id)).refresh()

    def sweeps(self, *, namespace: str = "", name: str = "") -> builtins.list[Sweep]:
        """All that match, newest first, without their specs."""
        request = v1.ListSweepsRequest(namespace=namespace, name=name, page_size=_LARGEST_PAGE)
        pages = self._transport.pages(self.stubs.sweeps.ListSweeps, request)
        return [Sweep(self._transport, each) for page in pages for each in page.sweeps]

    def upload_code(self, directory: StrPath) -> v1.Snapshot:
        """Stores the directory, less what git ignores, for specs to name as `code.snapshot`."""
        request = v1.UploadSnapshotRequest(archive=pack_code(directory))
        return self._transport.call(self.stubs.snapshots.UploadSnapshot, request)

    def get(self, id_or_name: str) -> Experiment:
        """Of several with the name, it takes the newest, and warns."""
        request = v1.GetExperimentRequest(id=id_or_name)
        try:
            found = self._transport.call(self.stubs.experiments.GetExperiment, request)
        except (NotFoundError, InvalidArgumentError):
            named = self.list(name=id_or_name, limit=2) if id_or_name else Listing()
        else:
            return Experiment(self._transport, found)
        if not named:
            raise NotFoundError(f'no experiment has the id or name "{id_or_name}"')
        if len(named) > 1:
            warn(f'several experiments are named "{id_or_name}"; this is the newest, {named[0].id}')
        return named[0]

    def list(
        self,
        filter: str = "",
        *,
        namespace: str = "",
        phase: Phase | str | None = None,
        tag: str = "",
        name: str = "",
        owner: str = "",
        order_by: str = "",
        metrics: Iterable[str] = (),
        limit: int | None = None,
    ) -> Listing:
        """All that match, or the first `limit`. By default the newest comes first.

        `filter` is such as 'labels.project = "llm" AND phase = PHASE_FAILED'. Each
        experiment's `latest` has the last values of `metrics`, and `order_by` may be such as
        "metrics.loss".
        """
        if limit is not None and limit < 1:
            raise InvalidArgumentError("limit: it must be at least 1, or None for all")
        request = v1.ListExperimentsRequest(
            filter=filter,
            namespace=namespace,
            phase=phase_field(phase),
            tag=tag,
            name=name,
            owner=owner,
            order_by=order_by,
            metrics=[metrics] if isinstance(metrics, str) else metrics,
            page_size=min(limit or _LARGEST_PAGE, _LARGEST_PAGE),
        )
        listing = Listing()
        for page in self._transport.pages(self.stubs.experiments.ListExperiments, request):
            if not request.page_token:
                listing.sequence = page.sequence
            listing.extend(Experiment(self._transport, each) for each in page.experiments)
            if len(listing) == limit:
                break
            if limit:
                request.page_size = min(limit - len(listing), _LARGEST_PAGE)
        return listing

    def watch(
        self,
        filter: str = "",
        *,
        namespace: str = "",
        phase: Phase | str | None = None,
        tag: str = "",
        after: int | None = None,
        timeout: float | None = None,
    ) -> Watch:
        """The events that match, from now on or after the sequence `after`. It has no end."""
        request = v1.WatchExperimentsRequest(
            filter=filter,
            namespace=namespace,
            phase=phase_field(phase),
            tag=tag,
            after_sequence=after,
        )
        return Watch(self._transport, request, until(timeout))

    def cancel_all(
        self, experiments: Iterable[Experiment | str], reason: str = ""
    ) -> builtins.list[Experiment]:
        """Cancels these experiments or ids, or none if one is not the caller's to change."""
        ids = _ids("experiments", experiments)
        if not ids:
            return []
        request = v1.BatchCancelExperimentsRequest(ids=ids, reason=reason)
        batch = self._transport.call(self.stubs.experiments.BatchCancelExperiments, request)
        return self._experiments_of(batch)

    def close(self) -> None:
        """Ends its calls in every thread. Jobs and the user's own server go on."""
        self._transport.router.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _code_override(self, code: StrPath | None, directory: StrPath | None) -> builtins.list[str]:
        if code is None:
            return []
        if directory is not None:
            raise InvalidArgumentError("code and directory both say where the job runs; keep one")
        return to_overrides({"code": {"snapshot": self.upload_code(code).id}})

    def _experiments_of(self, batch: v1.ExperimentBatch) -> builtins.list[Experiment]:
        whole = batch.view in (v1.VIEW_UNSPECIFIED, v1.VIEW_FULL)
        return [Experiment(self._transport, each, whole=whole) for each in batch.experiments]


def _ids(field: str, experiments: Iterable[Experiment | str]) -> list[str]:
    if isinstance(experiments, str | Experiment):
        raise InvalidArgumentError(f"{field}: give a list, not a single id")
    return [each if isinstance(each, str) else each.id for each in experiments]
