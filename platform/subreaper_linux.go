package platform

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// becomeSubreaper has the system hand us the orphans among our descendants. It returns the test of whether a
// child stems from one of our launches, or nil if it has not taken them on.
func becomeSubreaper() (isOurs func(pid int) bool) {
	isOurs = func(int) bool { return true }
	if hasStrangers() {
		isOurs = markDescendants()
	}
	if isOurs == nil || !setSubreaper(true) {
		return nil
	}
	return isOurs
}

func setSubreaper(on bool) (done bool) {
	var flag uintptr
	if on {
		flag = 1
	}
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, flag, 0, 0, 0) == nil
}

// hasStrangers reports whether we can get children that we did not start. A shell that replaces itself with us
// leaves us its jobs and process substitutions, and a container's first process gets every orphan in it.
func hasStrangers() bool {
	err := unix.Waitid(unix.P_ALL, 0, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil)
	return !errors.Is(err, unix.ECHILD) || os.Getpid() == 1
}

// markDescendants makes all that we start from now on recognisable, also once it has lost its parent and left its
// session. The mark is the limit on file locks, which passes through fork and exec, and which Linux has ignored
// since 2.4.25 (getrlimit(2)). A variable would change the launch, and a daemon may drop it.
func markDescendants() (isMarked func(pid int) bool) {
	mark := 1<<30 + uint64(os.Getpid())
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_LOCKS, &limit) != nil {
		return nil
	}
	if unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: mark, Max: limit.Max}) != nil {
		return nil
	}
	return func(pid int) bool {
		var theirs unix.Rlimit
		return unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &theirs) == nil && theirs.Cur == mark
	}
}
