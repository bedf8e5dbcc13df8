#include "tools/run/orders.h"

#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"
#include "core/bootstrap/requests.h"

namespace ingot::run {
namespace {

constexpr size_t kFixedFields = 8;
constexpr size_t kFieldsPerProgram = 3;

std::vector<std::string> ListIn(const std::string& field) {
  return SplitFields(field).value_or(std::vector<std::string>());
}

}  // namespace

bool Orders::MayBeSaved() const {
  return std::ranges::any_of(
      environment, [](const std::string& each) { return each.starts_with(kSavesVariable); });
}

std::string Orders::Serialize() const {
  std::string packed_ranks;
  for (const Rank& each : ranks) absl::StrAppend(&packed_ranks, AsBytes(each));
  std::vector<std::string> fields = {
      std::string(AsBytes(numbers)), host,         JoinFields(remote_command), abi, directory,
      JoinFields(environment),       packed_ranks, JoinFields(slots)};
  for (const Program& program : programs) {
    fields.insert(fields.end(), {JoinFields(program.command), JoinFields(program.environment),
                                 program.directory});
  }
  return JoinFields(fields);
}

std::optional<Orders> Orders::Parse(absl::string_view bytes) {
  const std::vector<std::string> fields = ListIn(std::string(bytes));
  if (fields.size() < kFixedFields || fields[0].size() != sizeof(Numbers)) return std::nullopt;
  const auto numbers = Load<Numbers>(fields[0].data());
  if (numbers.protocol != kProtocolVersion) return std::nullopt;
  Orders orders{numbers,           fields[1], ListIn(fields[2]),        fields[3],        fields[4],
                ListIn(fields[5]), {},        TakeAll<Rank>(fields[6]), ListIn(fields[7])};
  for (size_t i = kFixedFields; i + kFieldsPerProgram <= fields.size(); i += kFieldsPerProgram) {
    orders.programs.push_back({.command = ListIn(fields[i]),
                               .environment = ListIn(fields[i + 1]),
                               .directory = fields[i + 2]});
  }
  return orders;
}

}  // namespace ingot::run
