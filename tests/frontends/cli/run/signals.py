"""signals.py COMMAND...: what a program sees of signals when COMMAND starts it."""

import os
import signal
import subprocess
import sys

# It names each signal that it gets. A real-time one is queued as often as it is sent, and comes after the others.
PROGRAM = """
import os, signal
wanted = {signal.SIGINT, signal.SIGWINCH, signal.SIGRTMIN, signal.SIGRTMAX}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print(input(), flush=True)
while True:
    print(signal.sigwaitinfo(wanted).si_signo, flush=True)
"""

process = subprocess.Popen(
    [*sys.argv[1:], sys.executable, "-c", PROGRAM], stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0
)
try:
    process.stdin.write(b"ready\n")
    process.stdin.flush()
    assert process.stdout.readline() == b"ready\n"

    def expect_once(send, number):
        send(process.pid, number)
        assert int(process.stdout.readline()) == number
        os.kill(process.pid, signal.SIGRTMAX)
        assert int(process.stdout.readline()) == signal.SIGRTMAX

    for number in signal.SIGINT, signal.SIGWINCH, signal.SIGRTMIN:
        for send in os.killpg, os.kill, os.killpg:
            expect_once(send, number)

    for send_stop, stop in (os.killpg, signal.SIGTSTP), (os.kill, signal.SIGTSTP), (os.killpg, signal.SIGSTOP):
        for send in os.killpg, os.kill:
            send_stop(process.pid, stop)
            assert os.WSTOPSIG(os.waitpid(process.pid, os.WUNTRACED)[1]) == stop
            send(process.pid, signal.SIGCONT)
            expect_once(os.kill, signal.SIGINT)

    os.killpg(process.pid, signal.SIGTERM)
    assert process.wait() == -signal.SIGTERM
finally:
    process.kill()
