"""What a student can and cannot do on a running hub, tried as that student's Unix user."""

import json
from datetime import UTC, datetime
from importlib.util import find_spec

import psutil
import pytest

import hubs
from hubs import LAB
from loopback import serve
from skewgrade.core import timestamps

pytestmark = pytest.mark.hub
HAS_AI = find_spec("jupyter_ai_magic_commands") is not None


@pytest.fixture(scope="module")
def model():
    choices = [{"index": 0, "message": {"role": "assistant", "content": "Beyond chance."}}]
    reply = json.dumps({"id": "1", "model": "tutor", "choices": choices})
    with serve(lambda path, body: (200, "application/json", reply)) as address:
        yield f"{address}/v1"


@pytest.fixture(scope="module")
def server(install, model):
    with hubs.server(install) as server:
        server.enrol("007", "J.Doe", "s03", "s04")
        (server.base / "key.txt").write_text("not-a-real-key\n")
        ai = ["--ai-model", "openai/tutor", "--ai-base-url", model]
        ai += ["--ai-key-file", server.base / "key.txt"]
        staff = ["--instructor", "lead", "--assistant", "ta"]
        server.setup(*staff, "--protect", "--heap-mb", "192", *(ai if HAS_AI else []))
        server.command("skewgrade", "build")
        server.command("nbgrader", "release_assignment", LAB)
        for login in ("007", "J.Doe", "s03", "s04"):
            server.as_student(login, "nbgrader", "fetch_assignment", LAB)
        server.as_student("J.Doe", "nbgrader", "submit", LAB)
        server.command("skewgrade", "collect", LAB)
        server.command("skewgrade", "grade", LAB)
        server.command("nbgrader", "release_feedback", LAB)
        with server.running():
            yield server


def exchange(server, name):
    return server.hub.exchange / server.course_id / name


def test_only_the_right_password_of_somebody_on_the_roster_logs_in(server):
    passwords = server.passwords()
    assert server.log_in("007")
    assert server.log_in(" j.doe", passwords["J.Doe"])
    assert not server.log_in("007", passwords["J.Doe"])
    assert not server.log_in("007", "")
    assert not server.log_in(server.account("007").pw_name, passwords["007"])
    assert not server.log_in(server.hub.grader, "")


def test_a_change_of_roster_or_password_needs_no_restart(server):
    old = server.passwords()["s04"]
    server.enrol("s05")
    server.setup("--assistant", "ta2", "--new-password", "s04")
    assert server.log_in("s05")
    assert server.log_in("s04")
    assert not server.log_in("s04", old)
    server.setup("--drop", "ta2", "--drop", "s05")
    assert not server.log_in("ta2")
    assert not server.log_in("s05")
    assert "restart" not in server.setup("--readmit", "s05")
    assert server.log_in("s05")


def test_formgrader_admits_staff_alone(server):
    url = f"{server.hub.options.url}services/formgrader/formgrader/manage_assignments"
    assistant = server.log_in("ta")
    hubs.wait_for(lambda: assistant.get(url).status_code == 200)
    assert server.log_in("007").get(url).status_code == 403
    admin = f"{server.hub.options.url}hub/admin"
    assert [server.log_in(who).get(admin).status_code for who in ("lead", "ta")] == [200, 403]


def test_a_server_and_its_kernel_are_their_students_alone(server):
    session = server.log_in("J.Doe")
    url = server.start_server(session, "J.Doe")
    server.start_kernel(session, url)
    assert session.get(f"{url}formgrader").status_code == 404
    for other in ("007", "lead"):
        assert server.log_in(other).get(f"{url}lab").status_code in (403, 404)

    runtime = server.hub.runtime(server.account("J.Doe").pw_uid)
    assert json.loads(next(runtime.glob("kernel-*.json")).read_text())["transport"] == "ipc"
    hubs.wait_for(lambda: len(list(runtime.glob("kernel-*-ipc-*"))) == 5)
    assert "denied" in server.as_student("007", "ls", runtime, ok=False)
    kernel = next(each for each in server.processes("J.Doe") if "-f" in each.cmdline())
    assert kernel.environ()["SKEWLAB_HEAP_MB"] == "192"


@pytest.mark.skipif(not HAS_AI, reason="needs the `ai` extra")
def test_a_prompt_reaches_the_model_that_the_instructor_named(server):
    server.start_server(server.log_in("s03"), "s03")
    [process] = server.processes("s03")
    assert process.environ()["OPENAI_API_KEY"] == "not-a-real-key"
    assert not [each.path for each in process.memory_maps() if "tiktoken" in each.path]
    variables = [f"{name}={value}" for name, value in process.environ().items()]
    ask = "from skewlab.ai import ai; print(ai('-f text', 'What is kappa?').text)"
    assert "Beyond chance." in server.as_student("s03", "env", *variables, "ipython", "-c", ask)


def test_everything_listens_on_loopback(server):
    sockets = [one for each in psutil.Process().children(True) for one in each.net_connections()]
    listening = {one.laddr for one in sockets if one.status == psutil.CONN_LISTEN}
    assert {port for _, port in listening} >= set(range(server.port, server.port + 3))
    assert {address for address, _ in listening} == {"127.0.0.1"}


def test_a_student_can_read_nothing_private(server):
    hub = server.hub
    classmate = hub.home(server.account("J.Doe").pw_name)
    for path in (
        server.course / "source" / LAB / f"{LAB}.ipynb",
        server.course / "gradebook.db",
        server.course / "submitted" / "J.Doe" / LAB / f"{LAB}.ipynb",
        server.course / "feedback" / "J.Doe" / LAB / f"{LAB}.html",
        next(hub.staff_environment.glob("lib/*/site-packages/skewgrade/reference/metrics.py")),
        next(server.install.glob("lib/*/site-packages/skewgrade/reference/metrics.py")),
        classmate / LAB / f"{LAB}.ipynb",
        hub.passwords,
        hub.config,
        hub.folder / "hub.json",
    ):
        assert path.is_file()
        assert "denied" in server.as_student("007", "cat", path, ok=False)
    said = server.as_student("007", "python", "-c", "import skewgrade", ok=False)
    assert "No module named 'skewgrade'" in said

    # Of all that they can find in the hub and the course, nothing is a hand-in or feedback.
    software = ("(", "-path", hub.student_environment, "-o", "-path", hub.python_copy, ")")
    search = ("find", server.base, *software, "-prune", "-o", "-type", "f", "-print")
    found = server.as_student("007", *search, ok=False).splitlines()
    notebooks = {line for line in found if line.endswith((".ipynb", ".html"))}
    own = hub.home(server.account("007").pw_name)
    assert notebooks <= {f"{top}/{LAB}/{LAB}.ipynb" for top in (own, exchange(server, "outbound"))}
    assert notebooks


def test_feedback_reaches_its_student_alone(server):
    for login, pages in (("J.Doe", 1), ("007", 0)):
        server.as_student(login, "nbgrader", "fetch_feedback", LAB)
        home = server.hub.home(server.account(login).pw_name)
        assert len(list(home.glob(f"{LAB}/feedback/*/*.html"))) == pages


def test_a_student_cannot_change_the_exchange_or_the_software(server):
    hand_in = next(exchange(server, "inbound").glob("J.Doe+*"))
    for command in (
        ("mv", server.hub.exchange / server.course_id, server.hub.exchange / "moved"),
        ("mv", exchange(server, "inbound"), exchange(server, "moved")),
        ("mv", hand_in, hand_in.with_name("moved")),
        ("touch", exchange(server, "outbound") / LAB / f"{LAB}.ipynb"),
        ("mkdir", exchange(server, "outbound") / "lab9"),
        ("touch", exchange(server, "feedback") / "page.html"),
        ("touch", server.hub.student_environment / "bin" / "jupyterhub-singleuser"),
    ):
        said = server.as_student("007", *command, ok=False)
        assert "denied" in said or "not permitted" in said


def test_a_hand_in_under_another_name_never_counts_as_theirs(server):
    server.as_student("007", "nbgrader", "submit", LAB, "--student", "s04")
    assert list(exchange(server, "inbound").glob("s04+*"))
    assert "s04+" in server.command("skewgrade", "collect", LAB)
    assert not (server.course / "submitted" / "s04").exists()


def test_a_hand_in_cannot_be_backdated(server):
    began = datetime.now(UTC).replace(tzinfo=None, microsecond=0)
    past = "2020-01-01 10:00:00.000000 UTC"
    folder = exchange(server, "inbound") / f"s03+{LAB}+{past}+abcdefghijkl"
    script = (
        'cp -r "$1" "$2" && printf %s "$3" > "$2/timestamp.txt" && chmod -R a+rX "$2" '
        '&& touch -d 2020-01-01 "$2" "$2"/*'
    )
    server.as_student("s03", "sh", "-c", script, "sh", LAB, folder, past)
    server.command("skewgrade", "collect", LAB)
    stamp = server.course / "submitted" / "s03" / LAB / "timestamp.txt"
    assert timestamps.parse(stamp.read_text()) >= began
