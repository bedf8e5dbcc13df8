// hwloc, PMIx and libfabric refer to plugins, name services, udev and munge, which a static program
// cannot have and which neither needs here. The build renames those references, and these refuse
// them.

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void* ingot_absent_dlopen() { return nullptr; }
void* ingot_absent_dlsym() { return nullptr; }
int ingot_absent_dlclose() { return 0; }
const char* ingot_absent_dlerror() { return "plugins are not loaded"; }

int ingot_absent_getaddrinfo() { return -1; }
int ingot_absent_getnameinfo() { return -1; }
void ingot_absent_freeaddrinfo() {}
void* ingot_absent_getprotobynumber() { return nullptr; }
void* ingot_absent_getpwuid() { return nullptr; }
void* ingot_absent_getservbyname() { return nullptr; }
int ingot_absent_openpty() { return -1; }

void* ingot_absent_udev_new() { return nullptr; }
void* ingot_absent_udev_unref() { return nullptr; }
void* ingot_absent_udev_device_new_from_subsystem_sysname() { return nullptr; }
void* ingot_absent_udev_device_get_property_value() { return nullptr; }
void* ingot_absent_udev_device_unref() { return nullptr; }

// libfabric addresses these two of the C library's as only a program may.
void* ingot_absent___curbrk = nullptr;  // NOLINT(bugprone-reserved-identifier)
alignas(4) unsigned char ingot_absent_in6addr_loopback[16] = {0, 0, 0, 0, 0, 0, 0, 0,
                                                              0, 0, 0, 0, 0, 0, 0, 1};

int ingot_absent_munge_encode() { return 1; }
int ingot_absent_munge_decode() { return 1; }
const char* ingot_absent_munge_strerror() { return "munge is not linked"; }
}
// NOLINTEND(readability-identifier-naming)
