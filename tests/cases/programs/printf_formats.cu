// What a kernel's printf makes of each format. Its arguments are words in memory, so that the text also shows how many
// bytes each conversion took. Formats for which a GPU prints arbitrary numbers are left out.
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

struct Call {
  char format[512];
  char text[8];
  uint32_t words[128];
  int result;
};

__global__ void print(Call* call) {
  asm volatile(
      "{ .param .b64 format; .param .b64 words; .param .b32 result;\n"
      "  st.param.b64 [format], %1; st.param.b64 [words], %2;\n"
      "  call.uni (result), vprintf, (format, words); ld.param.b32 %0, [result]; }"
      : "=r"(call->result)
      : "l"(call->format), "l"(call->words)
      : "memory");
}

__global__ void print_null(Call* call) {
  call->result = printf(reinterpret_cast<char*>(size_t{call->words[127]} - 127));
}

Call* call;

std::string printable(std::string text) {
  for (char& letter : text) letter = letter == ' ' ? '_' : letter < ' ' || letter > '~' ? '?' : letter;
  return text;
}

void show_launch(const std::string& label, void (*kernel)(Call*)) {
  static const int file = memfd_create("printed", 0), output = dup(1);
  std::fflush(stdout);
  dup2(file, 1);
  kernel<<<1, 1>>>(call);
  const int error = cudaDeviceSynchronize();
  std::fflush(stdout);
  dup2(output, 1);
  std::string text(400, '\0');
  text.resize(pread(file, text.data(), text.size(), 0));
  lseek(file, ftruncate(file, 0), SEEK_SET);
  std::printf("exact %s <%s> %d %d\n", printable(label).c_str(), printable(text).c_str(), call->result, error);
}

void show(const std::string& format, const std::vector<uint64_t>& first = {}, const std::string& variant = "") {
  std::strcpy(call->format, format.c_str());
  call->words[0] = 0x81828341;
  call->words[1] = 0x40092142;
  for (int i = 2; i < 128; ++i) call->words[i] = i;
  std::memcpy(call->words, first.data(), first.size() * sizeof(uint64_t));
  show_launch("[" + format + "]" + variant, print);
}

uint64_t pair(uint32_t first, uint32_t second) { return first | uint64_t{second} << 32; }

uint64_t bits(double value) {
  uint64_t word;
  std::memcpy(&word, &value, sizeof word);
  return word;
}

std::string repeated(const std::string& text, int count) { return count == 0 ? "" : text + repeated(text, count - 1); }

void sizes_and_conversions() {
  for (const char conversion : std::string("acdefgikopruxyADEFGHJKMNOPQRTUVWXY%!$")) {
    show(std::string("%") + conversion + "|%x");
  }
  for (const std::string size : {"h", "l", "ll"}) {
    for (const char conversion : std::string(size == "ll" ? "cdiopuxX%" : "aAcdeEfFgGiopuxX%")) {
      show("%" + size + conversion + "|%x");
    }
  }
  show("%lc|%d", {pair(65, 66), pair(67, 68)});
}

void flags() {
  for (const char* format : {"plain",
                             "",
                             "%",
                             "a%",
                             "a%5",
                             "a%l",
                             "a%.",
                             "%%",
                             "%%%",
                             "%%d|%x",
                             "%5%|%x",
                             "%-5%|%x",
                             "% %|%x",
                             "%+d|% d|%#x|%#o|%08x|%-8x|",
                             "%--15d|%x",
                             "%+-+ #012d|%x",
                             "%5-d|%x",
                             "%.d|%x",
                             "%.3.4d|%x",
                             "%5 d|%x",
                             "%y%d|%x",
                             "%5y%x|%x",
                             "100% done %x",
                             "100% yes %x",
                             "%x %llx %x",
                             "%x %f %x",
                             "%x %p %x",
                             "%20p|%-20p|",
                             "%#p|%+p",
                             "%5c|%-5c|",
                             "%.3c|%05c|",
                             "%000000000000000000000000000000000000000012x|",
                             "%300x|"}) {
    show(format);
  }
}

void values() {
  const auto text = reinterpret_cast<uint64_t>(std::strcpy(call->text, "hello"));
  for (const char* format : {"%s|%x", "%.3s|", "%10s|", "%-10s|", "%010s|", "%.0s|", "%.6s|", "%10.2s|", "%hs|"}) {
    show(format, {text});
    show(format, {0}, "null");
  }
  show("%p|%10p|", {0, 0});
  show("a%cb|%x", {pair(0, 7)});
  for (const double value : {double{INFINITY}, -double{NAN}, -0.0, 1e30, 5e-324, 0.1}) {
    show("%f %010e %G %a %.3A %#.0f %lf %.30g", std::vector<uint64_t>(8, bits(value)), std::to_string(bits(value)));
  }
}

void stars() {
  const auto text = reinterpret_cast<uint64_t>(std::strcpy(call->text, "hello"));
  for (const char* format : {"%*d|%x", "%-*d|%x", "%0*d|%x", "%*lld|%x", "%*p|%x", "%*c|%x"}) {
    show(format, {pair(6, 65), pair(66, 67)});
    show(format, {pair(-6U, -4U), pair(66, 67)}, "negative");
  }
  show("%*f|%x", {pair(12, 2), bits(3.14159)});
  show("%*s|%x", {pair(8, 2), text});
  show("%5*d|%x", {pair(6, 4)});
  show("%*.3d|%x", {pair(2, 3), pair(4, 5), pair(6, 7)});
}

void limits() {
  show_launch("null", print_null);
  show(repeated("%y", 5) + repeated("%x,", 32));
}

void buffer_sizes() {
  for (const size_t bytes : {size_t{0}, size_t{1000001}, size_t{1} << 20}) {
    size_t given = 0;
    const int error = cudaDeviceSetLimit(cudaLimitPrintfFifoSize, bytes);
    cudaDeviceGetLimit(&given, cudaLimitPrintfFifoSize);
    std::printf("exact buffer.%zu %d %zu\n", bytes, error, given);
  }
}

int main() {
  buffer_sizes();
  cudaMallocHost(&call, sizeof *call);
  for (const auto section : {sizes_and_conversions, flags, values, stars, limits}) section();
}
