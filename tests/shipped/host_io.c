// Stands in for the simulator's hook, and prints what it hears of each call: "name result store|load offset+bytes".
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

static char buffer[64], heard[256];
// Not a constant, so that _FORTIFY_SOURCE checks it at run time.
static volatile size_t four = 4;

static void hear(const void* start, size_t bytes, int is_store) {
  const size_t offset = (size_t)start - (size_t)buffer;
  if (offset < sizeof buffer) sprintf(heard + strlen(heard), " %s %zu+%zu", is_store ? "store" : "load", offset, bytes);
  errno = EDOM;
}

#define SHOW(name, ...)                                                         \
  do {                                                                          \
    heard[0] = '\0';                                                            \
    errno = 0;                                                                  \
    const long result = (long)name(__VA_ARGS__);                                \
    printf("%s %ld%s%s\n", #name, result, heard, errno == EDOM ? " EDOM" : ""); \
  } while (0)

static void* read_forever(void* file) {
  char byte;
  return (void*)read(*(int*)file, &byte, 1);
}

int main(void) {
  void (**hook)(const void*, size_t, int) = dlsym(RTLD_DEFAULT, "twinwarp_before_host_io");
  if (hook == NULL || *hook != NULL) return puts("no hook") < 0;
  *hook = hear;

  FILE* stream = tmpfile();
  int pair[2];
  if (stream == NULL || socketpair(AF_UNIX, SOCK_STREAM, 0, pair) != 0) return 1;
  const int file = fileno(stream);
  struct iovec parts[] = {{buffer, 1}, {buffer + 8, 3}};
  struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};

  SHOW(write, pair[0], buffer, four);
  SHOW(read, pair[1], buffer, four);
  SHOW(send, pair[0], buffer, four, 0);
  SHOW(recv, pair[1], buffer, four, 0);
  SHOW(sendto, pair[0], buffer, four, 0, NULL, 0);
  SHOW(recvfrom, pair[1], buffer, four, 0, NULL, NULL);
  SHOW(pwrite, file, buffer, four, 0);
  SHOW(pread, file, buffer, four, 0);
  SHOW(pwrite64, file, buffer, four, 0);
  SHOW(pread64, file, buffer, four, 0);
  SHOW(fwrite, buffer, 1, four, stream);
  SHOW(fwrite_unlocked, buffer, 1, four, stream);
  rewind(stream);
  SHOW(fread, buffer, 1, four, stream);
  SHOW(fread_unlocked, buffer, 1, four, stream);
  SHOW(writev, pair[0], parts, 2);
  SHOW(readv, pair[1], parts, 2);
  SHOW(sendmsg, pair[0], &message, 0);
  SHOW(recvmsg, pair[1], &message, 0);
  SHOW(pwritev, file, parts, 2, 0);
  SHOW(preadv, file, parts, 2, 0);
  SHOW(pwritev64, file, parts, 2, 0);
  SHOW(preadv64, file, parts, 2, 0);
  SHOW(pwritev2, file, parts, 2, 0, 0);
  SHOW(preadv2, file, parts, 2, 0, 0);
  SHOW(pwritev64v2, file, parts, 2, 0, 0);
  SHOW(preadv64v2, file, parts, 2, 0, 0);

  pthread_t reader;
  void* result = NULL;
  pthread_create(&reader, NULL, read_forever, pair);
  pthread_cancel(reader);
  pthread_join(reader, &result);
  return result != PTHREAD_CANCELED || read(-1, buffer, four) != -1 || errno != EBADF;
}
