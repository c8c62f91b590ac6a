import socket

import psutil
import pytest

from abm.cli import main


def test_a_port_in_use_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["serve", "--no-open", "--port", str(port)]) == 2
    assert f"cannot use port {port}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--port", "99999"], "from 0 to 65,535"), (["--plugin", "absent.py"], "absent.py")],
)
def test_bad_options_stop_it_before_it_listens(capsys, options, cause):
    assert main(["serve", "--no-open", *options]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.xdist_group("browser")
def test_it_listens_for_this_machine_only(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
