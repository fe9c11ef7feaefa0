"""The generated stubs, on a channel that finds the server and adds the token for each call."""

from typing import Any, cast

import grpc

from slipway import v1
from slipway._router import Metadata, Router

_WATCHER_PREFIX = "/slipway.v1.StatusWatcherService/"


class _RoutedMethod:
    """Stands for a multi-callable of the channel that is right at the time of each call."""

    def __init__(self, router: Router, kind: str, path: str, codecs: dict[str, Any]) -> None:
        self._router = router
        self._kind = kind
        self._path = path
        self._codecs = codecs

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._invoke("__call__", *arguments, **options)

    def with_call(self, *arguments: Any, **options: Any) -> Any:
        return self._invoke("with_call", *arguments, **options)

    def future(self, *arguments: Any, **options: Any) -> Any:
        return self._invoke("future", *arguments, **options)

    def _invoke(
        self,
        form: str,
        request: Any,
        timeout: float | None = None,
        metadata: Metadata | None = None,
        *arguments: Any,
        **options: Any,
    ) -> Any:
        watcher = self._path.startswith(_WATCHER_PREFIX)
        method = getattr(self._router.channel(watcher), self._kind)(self._path, **self._codecs)
        given = tuple(metadata or ())
        keys = {key for key, _ in given}
        added = tuple(entry for entry in self._router.metadata(watcher) if entry[0] not in keys)
        return getattr(method, form)(request, timeout, added + given, *arguments, **options)


class _RoutedChannel:
    """The part of grpc.Channel that the API's stubs use."""

    def __init__(self, router: Router) -> None:
        self._router = router

    def unary_unary(self, path: str, **codecs: Any) -> _RoutedMethod:
        return _RoutedMethod(self._router, "unary_unary", path, codecs)

    def unary_stream(self, path: str, **codecs: Any) -> _RoutedMethod:
        return _RoutedMethod(self._router, "unary_stream", path, codecs)

    def stream_stream(self, path: str, **codecs: Any) -> _RoutedMethod:
        return _RoutedMethod(self._router, "stream_stream", path, codecs)


class Stubs:
    """Every public service. A call is tried once, and fails with grpc.RpcError."""

    def __init__(self, router: Router) -> None:
        channel = cast(grpc.Channel, _RoutedChannel(router))
        self.environments = v1.EnvironmentServiceStub(channel)
        self.experiments = v1.ExperimentServiceStub(channel)
        self.identity = v1.IdentityServiceStub(channel)
        self.inspection = v1.InspectionServiceStub(channel)
        self.metrics = v1.MetricsServiceStub(channel)
        self.outputs = v1.OutputServiceStub(channel)
        self.queues = v1.QueueServiceStub(channel)
        self.secrets = v1.SecretServiceStub(channel)
        self.snapshots = v1.SnapshotServiceStub(channel)
        self.sweeps = v1.SweepServiceStub(channel)
        self.targets = v1.TargetServiceStub(channel)
        self.templates = v1.TemplateServiceStub(channel)
        self.usage = v1.UsageServiceStub(channel)
        self.validation = v1.SpecValidationServiceStub(channel)
        self.watcher = v1.StatusWatcherServiceStub(channel)
        self.webhooks = v1.WebhookServiceStub(channel)
