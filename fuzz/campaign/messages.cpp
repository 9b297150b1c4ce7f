#include "fuzz/campaign/messages.h"

#include "drivers_fake/archive.h"
#include "fuzz/campaign/input_search.h"
#include "fuzz/generate/features.h"

namespace fakenpu {

template <class Message>
std::string encode(const Message& message) {
  std::string bytes;
  Archive{bytes}.pass(const_cast<Message&>(message));  // writing changes nothing
  return bytes;
}

template <class Message>
Message decode(std::string_view bytes) {
  Message message;
  Archive{bytes}.pass(message);
  return message;
}

template std::string encode(const CheckRequest&);
template std::string encode(const CutRequest&);
template std::string encode(const std::optional<Scenario>&);
template std::string encode(const WorkerReply&);
template std::string encode(const ShrunkFinding&);
template std::string encode(const InputSearch&);
template std::string encode(const generation::Steering&);
template std::string encode(const Result<std::string>&);
template CheckRequest decode(std::string_view);
template CutRequest decode(std::string_view);
template std::optional<Scenario> decode(std::string_view);
template WorkerReply decode(std::string_view);
template ShrunkFinding decode(std::string_view);
template InputSearch decode(std::string_view);
template generation::Steering decode(std::string_view);
template Result<std::string> decode(std::string_view);

}  // namespace fakenpu
