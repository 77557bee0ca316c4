import pytest

from viewrl.training.compile_cache import CompileCache, archive_name

from support import CPU, spec


def compile_in(cache, name, content=b"kernel" * 100):
    (file := cache.local / name).parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)


def contents(archive):
    cache = CompileCache(archive)
    found = {str(path.relative_to(cache.local)) for path in cache.local.rglob("*") if path.is_file()}
    cache.close()
    return found


def test_a_later_job_starts_with_what_an_earlier_one_compiled(tmp_path):
    archive = tmp_path / "cache/kind.zip"
    for name in ("ab/first.so", "fxgraph/second"):
        compile_in(cache := CompileCache(archive), name)
        compile_in(cache, "triton/names-its-own-path.json")
        cache.close()
        assert not cache.local.exists()
    written = archive.stat().st_ino
    assert contents(archive) == {"ab/first.so", "fxgraph/second"}
    assert (archive.stat().st_ino, list(archive.parent.iterdir())) == (written, [archive])


def test_jobs_at_the_same_time_never_see_each_others_unfinished_files(tmp_path):
    first, second = CompileCache(archive := tmp_path / "kind.zip"), CompileCache(archive)
    compile_in(first, "half-written.so")
    compile_in(second, "whole.so")
    assert contents(archive) == set()
    second.close()
    assert contents(archive) == {"whole.so"}
    first.close()


@pytest.mark.parametrize("damage", [lambda data: data[:-30], lambda data: data[:40] + b"\xff" * 4 + data[44:]])
def test_a_damaged_archive_is_ignored_and_replaced(tmp_path, damage):
    compile_in(cache := CompileCache(archive := tmp_path / "kind.zip"), "old.so")
    cache.close()
    archive.write_bytes(damage(archive.read_bytes()))
    compile_in(cache := CompileCache(archive), "new.so")
    cache.close()
    assert contents(archive) == {"new.so"}


def test_a_cache_that_cannot_be_written_does_not_fail_the_run(tmp_path):
    (tmp_path / "file").touch()
    compile_in(cache := CompileCache(tmp_path / "file/kind.zip"), "new.so")
    cache.close()
    assert not cache.local.exists()


def test_a_short_pilot_fills_the_archive_that_the_study_reads():
    def name(algorithm, *settings):
        return archive_name(spec(algorithm, "dmc/cheetah-run", *settings).settings, CPU)

    assert name("vcd", "steps=20000") == name("vcd") != name("sac")
