"""The system calls of MPI-IO, on file systems that a test double plays."""

import pytest
from support import ROOT, isolated, need_namespaces, need_programs, run, succeed

EXT4, NFS, LUSTRE, GPFS = ({"MAGIC": m} for m in ("0xef53", "0x6969", "0x0bd00bd0", "0x47504653"))
STRIPING = {"striping_factor": "4", "striping_unit": "196608", "start_iodevice": "3"}


@pytest.fixture(scope="module")
def writer(ingot, tmp_path_factory):
    program = tmp_path_factory.mktemp("files") / "writer"
    sources = [ROOT / "tests/system" / name for name in ("file_writer.c", "file_system_double.c")]
    wraps = [f"-Wl,--wrap={call}" for call in "open fstatfs fcntl ioctl pread pwrite".split()]
    succeed(ingot.mpicc, "-static", *sources, *wraps, "-o", program)
    return program


@pytest.fixture
def write(ingot, writer, tmp_path):
    """Runs two ranks, and gives the hints in use."""

    def job(env, way="alone", ints=1000, spacing=2, **hints):
        words = [way, ints, spacing, *(f"{key}={value}" for key, value in hints.items())]
        done = succeed(ingot.mpiexec, "-n", 2, writer, *words, env=env, cwd=tmp_path)
        return dict(line.split("=") for line in done.stdout.split())

    return job


@pytest.fixture
def on_two_hosts(ingot, writer, tmp_path):
    need_namespaces()
    need_programs("ip")
    command = ["two-hosts", "ipv4", ingot.mpiexec, "-H", "left:1,right:1"]

    def job(env, way):
        settings = [f"{key}={value}" for key, value in env.items()]
        return isolated(*command, "env", *settings, writer, way, 1000, 2, cwd=tmp_path)

    return job


def calls(folder, wanted):
    """The offset of each such call, and whether a lock covered it."""
    found = []
    for log in folder.glob("calls.*"):
        held = range(0)
        for call, *numbers in map(str.split, log.read_text().splitlines()):
            at, length = map(int, numbers)
            if call in ("lock", "unlock"):
                held = range(at, at + length if call == "lock" else at)
            elif call == wanted:
                found.append((at, at in held and at + length - 1 in held))
    return found


def locked(folder, call):
    return [covered for _, covered in calls(folder, call)]


@pytest.mark.parametrize("way", ["alone", "atomic", "together", "immediate"])
def test_strided_writes_are_sieved_under_a_lock(write, tmp_path, way):
    assert write({**EXT4, "DEADLOCK": "1"}, way)["file_system"] == "ext4"
    assert locked(tmp_path, "write") in ([True], [True, True])


@pytest.mark.parametrize(
    ("env", "hint", "writes"),
    [
        (EXT4, "disable", [True] * 2000),
        ({**EXT4, "NO_LOCKS": "1"}, "automatic", [False] * 2000),
        (GPFS, "automatic", [False] * 2000),
        (GPFS, "enable", [True] * 2),
        ({"MAGIC": "1"}, "automatic", [False] * 2000),
        ({**NFS, "OPTIONS": "rw,nolock"}, "enable", [False] * 2000),
        ({**LUSTRE, "OPTIONS": "rw,localflock"}, "enable", [False] * 2000),
    ],
)
def test_sieving_needs_every_writer_to_lock(write, tmp_path, env, hint, writes):
    write(env, romio_ds_write=hint)
    assert locked(tmp_path, "write") == writes


@pytest.mark.parametrize("way", ["alone", "together"])
def test_nfs_locks_every_access(on_two_hosts, tmp_path, way):
    done = on_two_hosts({**NFS, "OPTIONS": "rw,local_lock=none"}, way)
    assert done.returncode == 0, done.stderr
    assert set(locked(tmp_path, "write")) == set(locked(tmp_path, "read")) == {True}
    assert "file_system=nfs" in done.stdout
    for log in tmp_path.glob("calls.*"):
        assert "\nlock 0 1\n" in log.read_text(), "the size is revalidated"


@pytest.mark.parametrize(
    ("env", "way", "cause", "allowed"),
    [
        ({**NFS, "OPTIONS": "rw,nolock,local_lock=all"}, "alone", "with nolock", "read"),
        ({**NFS, "OPTIONS": "rw,local_lock=posix"}, "alone", "with local_lock=posix", "read"),
        ({**NFS, "NO_LOCKS": "1"}, "alone", "locks do not work", "read"),
        ({**LUSTRE, "OPTIONS": "rw,localflock"}, "atomic", "with localflock", "alone"),
    ],
)
def test_nodes_that_cannot_lock_each_other_out_are_refused(
    write, on_two_hosts, env, way, cause, allowed
):
    write(env, way)
    done = on_two_hosts(env, way)
    assert done.returncode != 0
    assert cause in done.stderr and "mount it with" in done.stderr
    assert on_two_hosts(env, allowed).returncode == 0


@pytest.mark.parametrize(("env", "creations"), [(EXT4, 1), ({**EXT4, "UNSEEN": "1"}, 2)])
def test_only_a_rank_that_sees_no_file_creates_it(write, tmp_path, env, creations):
    write(env)
    assert len(calls(tmp_path, "create")) == creations


def test_lustre_stripes_a_new_file_and_aggregators_keep_to_its_stripes(write, tmp_path):
    used = write(LUSTRE, "together", 200_000, 1, cb_nodes=2, cb_buffer_size=500_000, **STRIPING)
    assert used.items() >= {"file_system": "lustre", **STRIPING}.items()
    assert sorted(at for at, _ in calls(tmp_path, "write")) == list(range(0, 1_600_000, 393_216))


def test_only_the_striping_in_force_is_reported(write):
    default = {"striping_factor": "1", "striping_unit": "1048576", "start_iodevice": "0"}
    invalid = {"striping_factor": "many", "striping_unit": "1000", "start_iodevice": "70000"}
    assert write(LUSTRE, **invalid).items() >= default.items()
    assert write(LUSTRE, **STRIPING).items() >= default.items(), "the file exists by now"
    assert not write(EXT4, **STRIPING).keys() & STRIPING.keys()


def test_a_write_past_the_size_limit_names_it(ingot, writer, tmp_path):
    limited = ["bash", "-c", 'ulimit -f 100000; exec "$@"', "-", writer, "alone", 2, 100_000_000]
    done = run(ingot.mpiexec, "-n", 1, *limited, env=EXT4, cwd=tmp_path)
    assert "ulimit -f" in done.stderr and "MPI_ERR_IO" in done.stderr


def test_threads_share_a_file(ingot):
    done = run(ingot.mpiexec, "-n", 2, ingot.suite, "--threads", "--gtest_filter=FileThreads.*")
    assert done.returncode == 0 and "SKIPPED" not in done.stdout, done.stdout + done.stderr
