package jail

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The structures of seccomp_unotify(2).
type (
	notification struct {
		id   uint64
		pid  uint32
		_    [20]byte // flags, and the call's number, instruction set and address
		args [6]uint64
	}
	notificationReply struct {
		id    uint64
		_     int64 // the value returned, which is 0
		errno int32
		_     uint32 // flags
	}
	notificationFile struct {
		id                                 uint64
		flags, source, target, targetFlags uint32
	}
)

// brokered reports whether the supervisor makes the jail's connections. Without
// a mount namespace, most kernels cannot tell the egress socket from any other.
func brokered(s spec) bool { return s.Backend == Landlock && s.Policy.Egress != "" }

// attend answers the jail's connect calls, for as long as it has processes.
func attend(s spec, child *os.File) {
	if !brokered(s) {
		return
	}
	listener, err := receiveFile(child)
	if err != nil {
		return // the child has said why it ended
	}
	defer unix.Close(listener) //nolint:errcheck // closing it fails the calls that wait
	for {
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || ready[0].Revents&unix.POLLIN == 0 {
			return
		}
		var call notification
		if ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &call) != nil {
			continue // the caller was interrupted
		}
		reply := notificationReply{id: call.id}
		if connectToEgress(listener, call, s.Policy.Egress) != nil {
			reply.errno = -int32(unix.EACCES)
		}
		_ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &reply) // fails only if the caller was interrupted
	}
}

// connectToEgress puts a connection of the supervisor's own in place of the
// caller's socket. The caller's own connect never runs, so it gains nothing by
// changing the address after the check.
func connectToEgress(listener int, call notification, egress string) error {
	address, err := readAddress(call)
	if err != nil {
		return err
	}
	if address != egress {
		return unix.EACCES
	}
	flags, err := descriptorFlags(call.pid, uint32(call.args[0]))
	if err != nil {
		return err
	}
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd) //nolint:errcheck // the caller holds its own copy
	if err := errors.Join(unix.Connect(fd, &unix.SockaddrUnix{Name: egress}), unix.SetNonblock(fd, flags&unix.O_NONBLOCK != 0)); err != nil {
		return err
	}
	return ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &notificationFile{
		id: call.id, flags: unix.SECCOMP_ADDFD_FLAG_SETFD,
		source: uint32(fd), target: uint32(call.args[0]), targetFlags: uint32(flags & unix.O_CLOEXEC),
	})
}

// readAddress returns the path of the Unix socket that a connect call names.
func readAddress(call notification) (string, error) {
	size := uint32(call.args[2])
	if size <= 2 || size > unix.SizeofSockaddrUnix {
		return "", unix.EINVAL
	}
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", call.pid))
	if err != nil {
		return "", err
	}
	defer memory.Close()
	address := make([]byte, size)
	if _, err := memory.ReadAt(address, int64(call.args[1])); err != nil {
		return "", err
	}
	if binary.NativeEndian.Uint16(address) != unix.AF_UNIX {
		return "", unix.EAFNOSUPPORT
	}
	path, _, _ := bytes.Cut(address[2:], []byte{0})
	return string(path), nil
}

func descriptorFlags(pid, fd uint32) (uint64, error) {
	info, err := os.ReadFile(fmt.Sprintf("/proc/%d/fdinfo/%d", pid, fd))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(info), "flags:\t")
	octal, _, _ := strings.Cut(rest, "\n")
	return strconv.ParseUint(octal, 8, 32)
}

func receiveFile(socket *os.File) (int, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := unix.Recvmsg(int(socket.Fd()), make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return -1, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:size])
	if err != nil || len(messages) != 1 {
		return -1, errors.Join(err, unix.EBADMSG)
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return -1, err
	}
	return fds[0], nil
}

func ioctl[T any](fd int, request uintptr, argument *T) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(argument))); errno != 0 {
		return errno
	}
	return nil
}

func descriptorPath(fd int) string { return descriptorDir + "/" + strconv.Itoa(fd) }
