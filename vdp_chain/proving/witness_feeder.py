"""A program that takes a witness on standard input, and writes it to a pipe for one prover.

It is a process of its own because groth16py holds the GIL while it reads, so a thread that fed
the pipe would never run. It needs only the standard library. Its argument is the witness's length,
and it ends when its standard input does, so it can't outlive the wallet.

On Windows it prints the path of a named pipe. Elsewhere its standard output is the pipe.
"""

import contextlib
import os
import sys
import threading


def _write(descriptor: int, witness: bytes) -> None:
    # A prover that fails may stop reading, and the wallet reports that.
    with contextlib.suppress(OSError), open(descriptor, "wb") as pipe:
        pipe.write(witness)


if sys.platform == "win32":
    import _winapi
    import ctypes
    import msvcrt
    from ctypes import wintypes

    #: All access for the pipe's owner and nobody else. By default, every user may read a pipe.
    _OWNER_ONLY = "D:P(A;;GA;;;OW)"
    _PIPE_ACCESS_OUTBOUND = 2
    _PIPE_REJECT_REMOTE_CLIENTS = 8
    _BUFFER_BYTES = 65_536

    class _SecurityAttributes(ctypes.Structure):
        _fields_ = (
            ("length", wintypes.DWORD),
            ("descriptor", wintypes.LPVOID),
            ("is_inherited", wintypes.BOOL),
        )

    def _private_pipe(path: str) -> int:
        """Create a named pipe that takes one client, of this user and on this machine."""
        descriptor = wintypes.LPVOID()
        parse = ctypes.windll.advapi32.ConvertStringSecurityDescriptorToSecurityDescriptorW
        if not parse(_OWNER_ONLY, 1, ctypes.byref(descriptor), None):
            raise ctypes.WinError()
        security = _SecurityAttributes(ctypes.sizeof(_SecurityAttributes), descriptor, False)
        return _winapi.CreateNamedPipe(
            path,
            _PIPE_ACCESS_OUTBOUND | _winapi.FILE_FLAG_FIRST_PIPE_INSTANCE,
            _PIPE_REJECT_REMOTE_CLIENTS,
            1,
            _BUFFER_BYTES,
            0,
            0,
            ctypes.addressof(security),
        )

    def _write_on_connection(handle: int, witness: bytes) -> None:
        # This raises if the prover has connected already. After any other failure, so does writing.
        with contextlib.suppress(OSError):
            _winapi.ConnectNamedPipe(handle, False)
        _write(msvcrt.open_osfhandle(handle, os.O_WRONLY), witness)

    def _start_feeding(witness: bytes) -> None:
        path = rf"\\.\pipe\vdp-witness-{os.urandom(16).hex()}"
        handle = _private_pipe(path)
        threading.Thread(target=_write_on_connection, args=(handle, witness)).start()
        print(path, flush=True)

else:

    def _start_feeding(witness: bytes) -> None:
        threading.Thread(target=_write, args=(sys.stdout.fileno(), witness)).start()


if __name__ == "__main__":
    try:
        _start_feeding(sys.stdin.buffer.read(int(sys.argv[1])))
        sys.stdin.buffer.read()
    finally:
        # An ordinary exit would wait for the thread, which may wait for a prover that never comes.
        os._exit(0)
