"""Jobs that spawn others, or connect to them."""

import re
import shutil

import pytest
from jobs import TCP, Job, assert_quiet, compile_roles, each, on_both
from support import from_conda, run, start, succeed


@pytest.fixture
def roles(ingot):
    return compile_roles(ingot.mpicc)


@each(*on_both(Job(2, "SpawnTwoGenerations")))
def test_three_generations_work_as_one(done):
    assert_quiet(done, "6\n")


def test_a_program_that_was_started_alone_spawns(roles):
    assert_quiet(run(roles, "SpawnTwoGenerations", env={"PATH": "/usr/bin:/bin"}), "5\n")


def test_a_moved_installation_is_found_on_the_path(ingot, roles, tmp_path):
    mark = b"INGOT_INSTALLED_AT="
    moved = shutil.copy(roles, tmp_path / "moved")
    moved.write_bytes(roles.read_bytes().replace(mark + b"/", mark + b"?"))
    assert (
        "bin on the PATH" in succeed(moved, "SpawnTheDetail", "true", env={"PATH": "/bin"}).stdout
    )
    assert_quiet(run(moved, "SpawnTwoGenerations", env={"PATH": str(ingot.prefix / "bin")}), "5\n")


@pytest.mark.parametrize("how", ["shm", "tcp", "alone"])
def test_rounds_of_spawn_and_disconnect_leak_nothing(ingot, roles, how):
    launcher = [] if how == "alone" else [ingot.mpiexec, "-n", 1]
    env = {"ROUNDS": "1000" if how == "shm" else "200", **(TCP if how == "tcp" else {})}
    # The launcher would run out of descriptors, too, if it kept any.
    limited = ["sh", "-c", 'ulimit -n 100; exec "$@"', "sh"]
    done = succeed(*limited, *launcher, roles, "SpawnAgainAndAgain", env=env)
    heap, mappings, descriptors = map(int, done.stdout.split())
    assert heap < 16384 and mappings <= 6 and descriptors <= 6 and done.stderr == "", done


@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("/no/such", "cannot run /no/such: No such file"),
        ("true", "true exited without calling MPI_Init"),
        ("false", "of spawned job 1 .* exited with status 1|rank . on .* exited with status 1"),
    ],
)
def test_a_spawn_that_fails_says_why_and_the_job_goes_on(ingot, roles, alone, command, cause):
    done = succeed(*([] if alone else [ingot.mpiexec, "-n", 2]), roles, "SpawnTheDetail", command)
    assert done.stdout.startswith("MPI_ERR_SPAWN") and re.search(cause, done.stdout), done
    assert done.stderr == ""


def test_another_launcher_says_that_it_cannot(roles):
    hydra = from_conda("mpich5") / "bin/mpiexec"
    assert "cannot spawn" in succeed(hydra, "-n", 2, roles, "SpawnTheDetail", "true").stdout


def test_children_fill_the_free_slots_and_their_arguments_stay_text(ingot, roles, remote_shell):
    hosts = ["--rsh", remote_shell, "-H", "a:2,b:2", "-n", 1]
    done = succeed(ingot.mpiexec, *hosts, roles, "SpawnWithOddArguments")
    assert sorted(done.stdout.splitlines()) == [f"{host}|:|-n|a b|$(false)|" for host in "abb"]


@each(Job(1, "LoseAChild"))
def test_the_death_of_a_child_ends_the_job_and_is_named(done):
    assert done.returncode == 134, done
    assert re.search(r"rank 0 of spawned job 1 on \S+ was killed by signal 6", done.stderr)


@pytest.mark.parametrize("env", [{}, TCP], ids=["shm", "tcp"])
def test_separate_jobs_connect_and_a_port_admits_only_its_name(ingot, roles, tmp_path, env):
    env = {**env, "INGOT_NAMES_DIR": str(tmp_path / "names")}
    server = start(ingot.mpiexec, "-n", 2, roles, "ServeTwice", env=env)
    try:
        port = server.stdout.readline().strip()
        (published,) = (tmp_path / "names").iterdir()
        assert published.stat().st_mode & 0o77 == 0
        guessed = port[:6] + ("1" if port[6] == "0" else "0") + port[7:]
        for wrong in (guessed, "host:27"):
            refused = succeed(roles, "CallTheServer", wrong, env=env)
            assert refused.stdout.startswith("MPI_ERR_PORT")
        assert_quiet(run(ingot.mpiexec, "-n", 3, roles, "CallTheServer", env=env))
        assert_quiet(run(roles, "CallTheServer", port, env=env))
        assert server.communicate(timeout=60) == ("", "") and server.returncode == 0
        assert not published.exists()
    finally:
        server.kill()


def test_a_session_under_another_launcher_connects(ingot, roles, tmp_path):
    server = start(ingot.mpiexec, "-n", 2, roles, "ServeTwice", env={"INGOT_NAMES_DIR": tmp_path})
    try:
        port = server.stdout.readline().strip()
        for ranks in (2, 3):
            hydra = [from_conda("mpich5") / "bin/mpiexec", "-n", ranks]
            assert_quiet(run(*hydra, roles, "CallFromASession", port, timeout=30))
        assert server.communicate(timeout=60) == ("", "") and server.returncode == 0
    finally:
        server.kill()


def test_fortran_spawns(ingot, tmp_path):
    source = tmp_path / "spawner.f90"
    source.write_text("""
        use mpi_f08
        type(MPI_Comm) :: other
        character(300) :: self, word, commands(2), argvs(2, 3)
        integer :: i, flag
        call MPI_Init()
        call MPI_Comm_get_parent(other)
        if (other == MPI_COMM_NULL) then
          call get_command_argument(0, self)
          call MPI_Comm_spawn(self, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, other, &
                              MPI_ERRCODES_IGNORE)
          call MPI_Comm_disconnect(other)
          commands = self
          argvs(1, :) = [character(300) :: "one", "a b", ""]
          argvs(2, :) = [character(300) :: " two", "", "never"]
          call MPI_Comm_spawn_multiple(2, commands, argvs, [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], &
                                       0, MPI_COMM_WORLD, other, MPI_ERRCODES_IGNORE)
          flag = 6
          call MPIX_Comm_agree(MPI_COMM_WORLD, flag)
          if (flag /= 6) stop 1
        else
          self = "child"
          do i = 1, command_argument_count()
            call get_command_argument(i, word)
            self = trim(self) // "|" // word
          end do
          print "(a)", trim(self)
        end if
        call MPI_Comm_disconnect(other)
        call MPI_Finalize()
        end
    """)
    succeed(ingot.mpifort, source, "-o", tmp_path / "spawner")
    done = succeed(ingot.mpiexec, "-n", 2, tmp_path / "spawner")
    assert sorted(done.stdout.splitlines()) == ["child", "child|one|a b", "child|two"]
