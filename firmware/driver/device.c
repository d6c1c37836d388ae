// SPDX-License-Identifier: GPL-2.0
/* /dev/micsim, and the mailbox's interrupt. */
#include <linux/capability.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/poll.h>
#include <linux/sched/task.h>
#include <linux/uaccess.h>
#include <asm/irq.h>
#include <asm/irq_vectors.h>
#include <asm/trapnr.h>

#include "micsim.h"

static_assert(MICSIM_VECTOR == X86_PLATFORM_IPI_VECTOR);

static DECLARE_WAIT_QUEUE_HEAD(connect_wait);
static bool connect_pending = true;

static void handle_events(void)
{
	u64 event;

	while ((event = micsim_read_register(event))) {
		switch (event & MICSIM_EVENT_KIND) {
		case MICSIM_EVENT_DOORBELL:
			micsim_handle_doorbell_event(event & ~MICSIM_EVENT_KIND);
			break;
		case MICSIM_EVENT_STREAM:
			micsim_handle_stream_event(event >> 2);
			break;
		case MICSIM_EVENT_ACCEPT:
			WRITE_ONCE(connect_pending, true);
			wake_up_interruptible(&connect_wait);
			break;
		}
	}
}

static long accept_connect_request(struct micsim_connect_request __user *argument)
{
	struct micsim_connect_request request;
	long ret;

	WRITE_ONCE(connect_pending, false);
	ret = micsim_execute_command(MICSIM_OP_ACCEPT, 0, virt_to_phys(&request), sizeof(request));
	if (ret < 0)
		return ret;
	WRITE_ONCE(connect_pending, true);
	for (u32 i = 0; i < request.count; i++)
		request.streams[i] = micsim_stream_open(request.streams[i]);
	return copy_to_user(argument, &request, sizeof(request)) ? -EFAULT : 0;
}

static long access_register(struct micsim_register_access __user *argument, bool write)
{
	struct micsim_register_access access;

	if (copy_from_user(&access, argument, sizeof(access)))
		return -EFAULT;
	/* Only the driver may access the doorbell, command and event registers. */
	if (access.offset % 8 || access.offset >= sizeof(struct micsim_registers) ||
	    (access.offset >= MICSIM_REGISTER(doorbell) && access.offset <= MICSIM_REGISTER(event)))
		return -EINVAL;
	if (!write)
		return put_user(readq(micsim_mailbox + access.offset), &argument->value);
	writeq(access.value, micsim_mailbox + access.offset);
	return 0;
}

/* The error code distinguishes a read from a write. ptrace does not report it. */
static long get_fault_code(pid_t tid)
{
	struct task_struct *task = find_get_task_by_vpid(tid);
	long code;

	if (!task)
		return -ESRCH;
	code = task->thread.trap_nr == X86_TRAP_PF ? task->thread.error_code : -ENODATA;
	put_task_struct(task);
	return code;
}

static long device_ioctl(struct file *file, unsigned int request, unsigned long argument)
{
	void __user *pointer = (void __user *)argument;

	switch (request) {
	case MICSIM_IOC_DOORBELL_WAIT:
		return micsim_wait_doorbell(pointer, false);
	case MICSIM_IOC_DOORBELL_MONITOR:
		return micsim_wait_doorbell(pointer, true);
	case MICSIM_IOC_DOORBELL_RING:
		return micsim_ring_doorbell(argument);
	case MICSIM_IOC_CALL:
		return micsim_execute_call(0, pointer);
	case MICSIM_IOC_REOPEN:
		return micsim_stream_reopen(argument);
	case MICSIM_IOC_READ_REGISTER:
		return access_register(pointer, false);
	case MICSIM_IOC_WRITE_REGISTER:
		return capable(CAP_SYS_ADMIN) ? access_register(pointer, true) : -EPERM;
	case MICSIM_IOC_ACCEPT:
		return capable(CAP_SYS_ADMIN) ? accept_connect_request(pointer) : -EPERM;
	case MICSIM_IOC_FAULT_CODE:
		return capable(CAP_SYS_ADMIN) ? get_fault_code(argument) : -EPERM;
	case MICSIM_IOC_SNAPSHOT:
		return capable(CAP_SYS_ADMIN) ? micsim_take_snapshot() : -EPERM;
	case MICSIM_IOC_TRIM:
		return capable(CAP_SYS_ADMIN) ? micsim_trim_memory() : -EPERM;
	}
	return -ENOTTY;
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	poll_wait(file, &connect_wait, table);
	return READ_ONCE(connect_pending) ? EPOLLIN : 0;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	if (!(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	return vm_iomap_memory(vma, MICSIM_WINDOW_BASE, MICSIM_WINDOW_SIZE);
}

static const struct file_operations device_operations = {
	.unlocked_ioctl = device_ioctl,
	.poll = device_poll,
	.mmap = device_mmap,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "micsim",
	.fops = &device_operations,
	.mode = 0666,
};

static int __init device_init(void)
{
	if (!micsim_mailbox)
		return 0;
	x86_platform_ipi_callback = handle_events;
	return misc_register(&device);
}
device_initcall(device_init);
