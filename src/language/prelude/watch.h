/* Under FERRY_CHECK, each access through a pointer is checked first. jit/watch.rs has the same structure. */
#define FERRY_IS_WATCHED 1
#define FERRY_WATCHED_MEMBERS 7
struct ferry_watch {
  unsigned long count, is_complete, guard, start[32], end[32];
  void *(*get)(unsigned);
  int (*set)(unsigned, const void *);
  unsigned long key;
  /* The first access that failed: its site's index plus one, and its address, or its array's index and length. */
  unsigned long site, value, length;
  /* Only for a team: its serial number, the member that runs, and the calls that report a barrier and an access. */
  unsigned long team, member;
  int (*wait)(struct ferry_watch *, unsigned long site_plus_one);
  void (*access)(const struct ferry_watch *, unsigned long address, unsigned long bytes, unsigned long site);
};
static struct ferry_watch *ferry_watch;
extern const char ferry_is_in_arguments[];

typedef long ferry_jump[64];
int ferry_set_jump(ferry_jump) __asm__("_setjmp") __attribute__((returns_twice));
void ferry_long_jump(ferry_jump, int) __asm__("_longjmp") __attribute__((noreturn));

/* Records a failed access and ends this thread's part of the loop, which might never end without the value. */
__attribute__((noinline, noreturn)) static void ferry_fail(unsigned long site, unsigned long value, unsigned long length) {
  if (__sync_bool_compare_and_swap(&ferry_watch->site, 0, site + 1)) ferry_watch->value = value, ferry_watch->length = length;
  ferry_long_jump(ferry_watch->get(ferry_watch->key), 1);
}

__attribute__((noinline, unused)) static void *ferry_checked(const volatile void *address, unsigned long bytes, unsigned long site) {
  const struct ferry_watch *watch = ferry_watch;
  const unsigned long at = (unsigned long)address;
  int is_outside = watch->is_complete && ferry_is_in_arguments[site];
  for (unsigned long n = 0; n < watch->count; n++) {
    if (at >= watch->start[n] && at <= watch->end[n] && bytes <= watch->end[n] - at) {
      is_outside = 0;
      break;
    }
    is_outside |= at + bytes > watch->start[n] - watch->guard && at < watch->end[n] + watch->guard;
  }
  if (is_outside) ferry_fail(site, at, 0);
  if (watch->access) watch->access(watch, at, bytes, site);
  return (void *)address;
}

static inline long ferry_checked_index(long index, long length, unsigned long site) {
  if (index < 0 || index >= length) ferry_fail(site, index, length);
  return index;
}

/* Lets the team's other members run up to here. 0 is the end of an iteration. After a fault, every member leaves. */
__attribute__((noinline, unused)) static void ferry_wait_for_team(unsigned long site_plus_one) {
  void *own_exit = ferry_watch->get(ferry_watch->key);
  const int must_leave = ferry_watch->wait(ferry_watch, site_plus_one);
  ferry_watch->set(ferry_watch->key, own_exit);
  if (must_leave) ferry_long_jump(own_exit, 1);
}

/* Starts a loop. The launch's last argument is the watch. */
#define FERRY_WATCH(argument)                                                          \
  ferry_jump ferry_exit;                                                               \
  __atomic_store_n(&ferry_watch, (struct ferry_watch *)(argument), __ATOMIC_RELAXED); \
  ferry_watch->set(ferry_watch->key, ferry_exit);                                      \
  if (ferry_set_jump(ferry_exit)) return
