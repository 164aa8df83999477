import signal
import threading

from chipmcp_tools.board.repl import Repl
from support.sim import serial_board


def test_a_board_that_is_busy_in_silence_is_waited_for(tmp_path):
    with serial_board(tmp_path) as board, Repl(board.serial) as repl:
        assert repl.run("import time\ntime.sleep(10.5)\nprint('done')").strip() == "done"

        board.process.send_signal(signal.SIGSTOP)  # so that even the command is taken late
        threading.Timer(3.5, board.process.send_signal, [signal.SIGCONT]).start()
        assert repl.size("nothing") is None
