// Explicit packing, in the native representation and in external32.
#include "core/datatype/external32.h"
#include "core/mpi/common/arguments.h"

namespace ingot::mpi {
namespace {

// Returns the next `bytes` of a packed buffer, and advances `position` past them.
Buffer TakePacked(int64_t bytes, const void* packed, int64_t size, CountOut position) {
  const int64_t at = position.Get("position");
  Require(at >= 0 && size >= 0, MPI_ERR_ARG, "position is ", at, " in a buffer of ", size);
  Require(bytes <= size - at, MPI_ERR_TRUNCATE, "the data has ", bytes,
          " bytes, but the packed buffer has ", size - at, " left");
  Require(packed != nullptr || bytes == 0, MPI_ERR_BUFFER, "the packed buffer is NULL");
  position.Set(at + bytes, "position");
  return Buffer::Of(Buffer::OfBytes(packed, size).At(at), bytes, Predefined(MPI_BYTE));
}

void CheckExternal32(const char* datarep) {
  Require(std::string_view(&Need(datarep, "datarep")) == "external32", MPI_ERR_UNSUPPORTED_DATAREP,
          "datarep is '", datarep, "', not 'external32'");
}

int64_t ExternalBytes(int64_t count, const Datatype& type) {
  return CheckedProduct(count, External32Size(type));
}

}  // namespace

void Pack(const void* inbuf, Count incount, MPI_Datatype datatype, void* outbuf, Count outsize,
          CountOut position, MPI_Comm comm) {
  CommOf(comm);
  const Buffer in = BufferOf(inbuf, incount, datatype, {"inbuf", "incount", "datatype"});
  Copy(in, TakePacked(in.bytes(), outbuf, outsize, position));
}

void Unpack(const void* inbuf, Count insize, CountOut position, void* outbuf, Count outcount,
            MPI_Datatype datatype, MPI_Comm comm) {
  CommOf(comm);
  const Buffer out = BufferOf(outbuf, outcount, datatype, {"outbuf", "outcount", "datatype"});
  Copy(TakePacked(out.bytes(), inbuf, insize, position), out);
}

void Pack_size(Count incount, MPI_Datatype datatype, MPI_Comm comm, CountOut size) {
  CommOf(comm);
  size.Set(CheckedProduct(CheckCount(incount, "incount"), TypeOf(datatype).size()), "size");
}

void Pack_external(const char* datarep, const void* inbuf, Count incount, MPI_Datatype datatype,
                   void* outbuf, Aint outsize, AintOut position) {
  CheckExternal32(datarep);
  const Buffer in = BufferOf(inbuf, incount, datatype, {"inbuf", "incount", "datatype"});
  const Scratch external(ExternalBytes(in.count, *in.type), Predefined(MPI_BYTE));
  ToExternal32(in, external.buffer().address);
  Copy(external.buffer(), TakePacked(external.buffer().bytes(), outbuf, outsize, position));
}

void Unpack_external(const char* datarep, const void* inbuf, Aint insize, AintOut position,
                     void* outbuf, Count outcount, MPI_Datatype datatype) {
  CheckExternal32(datarep);
  const Buffer out = BufferOf(outbuf, outcount, datatype, {"outbuf", "outcount", "datatype"});
  const Scratch external(ExternalBytes(out.count, *out.type), Predefined(MPI_BYTE));
  Copy(TakePacked(external.buffer().bytes(), inbuf, insize, position), external.buffer());
  FromExternal32(external.buffer().address, external.buffer().bytes(), out);
}

void Pack_external_size(const char* datarep, Count incount, MPI_Datatype datatype, AintOut size) {
  CheckExternal32(datarep);
  size.Set(ExternalBytes(CheckCount(incount, "incount"), TypeOf(datatype)), "size");
}

}  // namespace ingot::mpi
