"""`listen_inside.py PORT`: read a process id from standard input, and send back a listener in its network."""

import _socket
import ctypes
import os
import sys

_NS_GET_USERNS = 0xB701

libc = ctypes.CDLL(None, use_errno=True)


def checked(result: int) -> int:
    if result < 0:
        sys.exit(f"cannot enter the sandbox's network: {os.strerror(ctypes.get_errno())}")
    return result


def main(pid: int, port: int) -> None:
    network = os.open(f"/proc/{pid}/ns/net", os.O_RDONLY)
    if os.path.samestat(os.fstat(network), os.stat("/proc/self/ns/net")):
        sys.exit("the sandbox has no network of its own")
    owner = checked(libc.ioctl(network, _NS_GET_USERNS))
    if not os.path.samestat(os.fstat(owner), os.stat("/proc/self/ns/user")):
        checked(libc.setns(owner, 0))
    checked(libc.setns(network, 0))
    listener = _socket.socket()
    listener.bind(("", port))  # loopback is all that there is, and it may not be up yet
    listener.listen(1024)
    rights = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, listener.fileno().to_bytes(4, sys.byteorder))
    _socket.socket(fileno=0).sendmsg([b"\n"], [rights])


if __name__ == "__main__":
    main(int(os.read(0, 20)), int(sys.argv[1]))
