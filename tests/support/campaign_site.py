"""The deployment that the campaign strikes: on disks that can fill, with two targets."""

import contextlib
import json

from support import disks
from support.postgres import Postgres
from support.proxy import Proxy
from support.replicated import Replicated


class Site(Replicated):
    """The target `spare` is reached through `link`. `store_disk` is None with PostgreSQL."""

    link = None
    store_disk = None

    @property
    def storage(self):
        return self.directory / "storage"


@contextlib.contextmanager
def campaign_site(directory, store, experiments):
    """`store` is "sqlite" or "postgres", and gets room for so many experiments. It takes root."""
    megabytes = 128 + experiments // 150
    with contextlib.ExitStack() as stack:
        postgres = None
        if store == "postgres":
            postgres = stack.enter_context(contextlib.closing(Postgres(megabytes)))
        site = Site(directory, postgres)
        mounts = {site.data_dir: 256}
        if not postgres:
            site.store_disk = directory / "experiment-0"
            mounts[site.store_disk] = megabytes
        for disk, size in mounts.items():
            disk.mkdir()
            disks.mount(disk, size)
            stack.callback(disks.unmount, disk)
        links = stack.enter_context(contextlib.ExitStack())
        stack.callback(site.close)
        site.storage.mkdir()
        (site.data_dir / "token").write_text("the-root-token-of-the-campaign\n")
        token = ["--token-file", site.data_dir / "token"]
        spare = site.start_server(
            "spare", token, data_dir=directory / "spare", program="slipway-submitter"
        )
        site.link = Proxy(spare.addresses["grpc"])
        links.callback(site.link.close)
        storages = ["--storages", json.dumps({"name": "shared", "host": str(site.storage)})]
        site.start(
            experiments=3,
            submitter_flags=["--local-gpus", "2", *storages],
            experiment_flags=["--target", f"spare={site.link.address}"],
        )
        yield site
