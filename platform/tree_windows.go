package platform

import (
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"mcp-doctor/internal/evidence"
)

// tree is a job object. Nothing can leave it, and Windows ends it when we end, however that happens.
type tree struct {
	sync.Mutex
	job   windows.Handle // zero once released
	meter cpuMeter
}

func newTree() (*tree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, os.NewSyscallError("CreateJobObject", err)
	}
	t := &tree{job: job, meter: cpuMeter{at: time.Now()}}
	// The second flag keeps a crash from waiting behind a dialog.
	if err := t.limit(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION); err != nil {
		t.release()
		return nil, err
	}
	return t, nil
}

func (t *tree) limit(flags uint32) error {
	t.Lock()
	defer t.Unlock()
	limits := new(windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION)
	limits.BasicLimitInformation.LimitFlags = flags
	done, _, err := kernel32().NewProc("SetInformationJobObject").Call(uintptr(t.job),
		windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(limits)), unsafe.Sizeof(*limits))
	if done == 0 {
		return os.NewSyscallError("SetInformationJobObject", err)
	}
	return nil
}

// spare gives the job up without ending it.
func (t *tree) spare(all bool) []entry {
	if !all || t.limit(0) != nil {
		return nil
	}
	defer t.release()
	return t.survey()
}

// kernel32 serves the calls whose wrappers in x/sys take a pointer as a number, which a moving stack would spoil.
var kernel32 = sync.OnceValue(func() *windows.LazyDLL { return windows.NewLazySystemDLL("kernel32.dll") })

// admit puts a suspended process in the job and lets it run.
func (t *tree) admit(process *os.Process) error {
	var failure error
	err := process.WithHandle(func(handle uintptr) {
		if err := windows.AssignProcessToJobObject(t.job, windows.Handle(handle)); err != nil {
			failure = os.NewSyscallError("AssignProcessToJobObject", err)
			return
		}
		// Go keeps no handle for ResumeThread.
		if status, _, _ := ntdll().NewProc("NtResumeProcess").Call(handle); uint32(status) != 0 {
			failure = os.NewSyscallError("NtResumeProcess", windows.NTStatus(status))
		}
	})
	return errors.Join(err, failure)
}

func (t *tree) release() {
	t.Lock()
	defer t.Unlock()
	if t.job != 0 {
		_ = windows.CloseHandle(t.job)
		t.job = 0
	}
}

// query leaves info as it is if the job has been released.
func (t *tree) query(class uintptr, info unsafe.Pointer, size uintptr) {
	t.Lock()
	defer t.Unlock()
	if t.job != 0 {
		_, _, _ = kernel32().NewProc("QueryInformationJobObject").Call(uintptr(t.job), class, uintptr(info), size, 0)
	}
}

// survey lists up to 1024 members, without the hidden console's host, which ends by itself.
func (t *tree) survey() []entry {
	var list struct { // JOBOBJECT_BASIC_PROCESS_ID_LIST
		_, count uint32
		pids     [1024]uintptr
	}
	if t.query(windows.JobObjectBasicProcessIdList, unsafe.Pointer(&list), unsafe.Sizeof(list)); list.count == 0 {
		return nil
	}
	return slices.DeleteFunc(processTable(), func(e entry) bool {
		return !slices.Contains(list.pids[:list.count], uintptr(e.pid)) || strings.EqualFold(e.name, "conhost.exe")
	})
}

// signal ends the tree with the status that a Unix shell would report.
func (t *tree) signal(signal os.Signal) {
	t.Lock()
	defer t.Unlock()
	if number, ok := signal.(syscall.Signal); ok && number != 0 && t.job != 0 {
		_ = windows.TerminateJobObject(t.job, 128+uint32(number))
	}
}

func (t *tree) kill() { t.signal(os.Kill) }

func (t *tree) end(stdin *os.File, grace time.Duration) (killed bool) {
	go stdin.Close() // it may wait for a write in progress
	installing := grace > 5*time.Second
	if !installing {
		grace = min(grace, 500*time.Millisecond)
	}
	if t.gone(grace) {
		return false
	}
	t.killAll()
	return installing
}

func (t *tree) observe(activity *evidence.Activity) {
	inspect(t.survey(), activity)
	used := t.cpuTime()
	t.Lock()
	defer t.Unlock()
	if t.meter.busy(used, time.Now()) {
		activity.State = evidence.Busy
	}
}

// cpuTime prefers the job's account, which includes members that have ended. Wine keeps none.
func (t *tree) cpuTime() (used time.Duration) {
	var account struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		user, kernel time.Duration // in units of 100 ns
		_            [2]int64
		_            [4]uint32
	}
	t.query(windows.JobObjectBasicAccountingInformation, unsafe.Pointer(&account), unsafe.Sizeof(account))
	if used = 100 * (account.user + account.kernel); used == 0 {
		for _, e := range t.survey() {
			used += e.cpu
		}
	}
	return used
}

// AdoptOrphans has nothing to do on Windows, where an orphan stays in its job.
func AdoptOrphans() (sweep func()) { return func() {} }
