"""The store's locks, also where the file system has none."""

import errno
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import peanobench as pb
from helpers import QUICK, wait_until
from peanobench.store import locks
from peanobench.store.record import new_record

fcntl = pytest.importorskip("fcntl")


def answer_flock_with(code, monkeypatch):
    def flock(*_):
        raise OSError(code, os.strerror(code))

    if code is not None:
        monkeypatch.setattr(fcntl, "flock", flock)


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS])
def test_a_sweep_keeps_its_records_without_locks(code, store, monkeypatch):
    answer_flock_with(code, monkeypatch)
    left = [store.root / "locks" / f"{number:02x}" for number in range(256)]
    for path in left:
        path.write_text("1\nanother-host\n")
    pb.run(*QUICK, method="chance", seed=[0, 1], store=store.root, logger="none")
    assert [each["status"] for each in store.records()] == ["ok", "ok"]
    assert sorted((store.root / "locks").iterdir()) == left


@pytest.mark.parametrize("code", [None, errno.ENOLCK, errno.ENOSYS])
def test_one_holder_at_a_time(code, store, monkeypatch):
    answer_flock_with(code, monkeypatch)
    monkeypatch.setattr(locks, "POLL_SECONDS", 0.001)
    count = [0]

    def add(_):
        with store.locked("ab"):
            seen = count[0]
            time.sleep(0.002)
            count[0] = seen + 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(12)))
    assert count == [12]


@pytest.mark.parametrize("code", [None, errno.ENOSYS])
def test_a_wait_is_told(code, store, config, monkeypatch, caplog):
    answer_flock_with(code, monkeypatch)
    monkeypatch.setattr(locks, "QUIET_SECONDS", 0.01)
    record = new_record(config, 0)
    with ThreadPoolExecutor() as pool, store.locked(record["id"]):
        pool.submit(store.save, record, None)
        wait_until(lambda: str(store.root / "locks") in caplog.text, 10)
        assert store.records() == []
    assert store.records() == [record]


def test_the_marker_of_a_killed_process_is_taken_over(store, config, monkeypatch):
    answer_flock_with(errno.ENOSYS, monkeypatch)
    monkeypatch.setattr(locks, "STALE_SECONDS", 0.05)
    record = new_record(config, 0)
    (marker := store.root / "locks" / f"{record['id'][:2]}.held").mkdir()
    store.save(record, None)
    assert (store.records(), marker.exists()) == ([record], False)
