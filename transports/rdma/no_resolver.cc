// librdmacm and libnl refer to the C library's name services, in code that Ingot never calls. In
// a static binary those would load plugins at run time, and make every link warn about it. The
// linker's --wrap sends the references here instead; the program's own are not affected.
#include <netdb.h>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
int __wrap_getaddrinfo(const char*, const char*, const addrinfo*, addrinfo**) { return EAI_FAIL; }
void __wrap_freeaddrinfo(addrinfo*) {}
protoent* __wrap_getprotobyname(const char*) { return nullptr; }
protoent* __wrap_getprotobynumber(int) { return nullptr; }
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
