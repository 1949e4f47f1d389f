#include "server/queue/fleet.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <format>
#include <set>

#include "server/store/boxes.hpp"
#include "server/store/ids.hpp"
#include "server/store/record.hpp"

namespace opclock {
namespace {

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string target_text(const std::string& gpu, const std::string& arch, bool exact) {
  return json_text({{"gpu", gpu}, {"arch", arch}, {"exact", exact}});
}

bool fits(const FleetGpu& gpu, const std::string& target) {
  const Json wanted = Json::parse(target);
  const std::string name = wanted.at("gpu");
  const std::string arch = wanted.at("arch");
  return gpu_fits(gpu.status.info, name, arch) && (!wanted.at("exact") || gpu.status.info.name == name);
}

/// Of the models that fit, the one with the most SMs up.
std::string largest_model(const std::string& target, const std::vector<FleetGpu>& gpus) {
  std::map<std::string, int> sm_counts;
  for (const FleetGpu& gpu : gpus) {
    if (gpu.status.up && fits(gpu, target)) sm_counts[gpu.status.info.name] += gpu.status.info.sm_count;
  }
  return std::ranges::max_element(sm_counts, {}, [](const auto& model) { return model.second; })->first;
}

std::string names_of(const std::vector<FleetGpu>& gpus) {
  std::set<std::string> names;
  for (const FleetGpu& gpu : gpus) names.insert(gpu.status.info.name);
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + name;
  return text.empty() ? "none" : text;
}

}  // namespace

Json describe(const std::vector<FleetGpu>& gpus) {
  Json list = Json::array();
  for (const auto& [status, box] : gpus) {
    const GpuInfo& info = status.info;
    list.push_back({{"name", info.name},
                    {"uuid", info.uuid},
                    {"arch", info.arch},
                    {"sm_count", info.sm_count},
                    {"driver", info.driver},
                    {"box", box},
                    {"up", status.up},
                    {"problem", status.up ? Json() : Json(status.problem)}});
  }
  return list;
}

std::expected<std::string, Error> choose_target(const Request& request, const std::vector<FleetGpu>& gpus,
                                                bool one_model) {
  const auto named = [&](const FleetGpu& gpu) { return gpu_fits(gpu.status.info, request.gpu, ""); };
  if (!request.gpu.empty() && std::ranges::none_of(gpus, named)) {
    return std::unexpected(
        Error{"gpu_unknown", std::format("No GPU matches \"{}\". Known GPUs: {}.", request.gpu, names_of(gpus))});
  }
  // One model's whole name can be part of another's, as with "RTX 4070" and "RTX 4070 Ti".
  const bool exact =
      std::ranges::any_of(gpus, [&](const FleetGpu& gpu) { return gpu.status.info.name == request.gpu; });
  std::string target = target_text(request.gpu, request.arch, exact);
  if (is_served(target, gpus)) {
    return one_model && request.gpu.empty() ? target_text(largest_model(target, gpus), request.arch, true) : target;
  }
  const auto away = std::ranges::find_if(gpus, [&](const FleetGpu& gpu) { return fits(gpu, target); });
  if (away == gpus.end()) return "";
  return std::unexpected(Error{
      "gpu_away", std::format("The {} of {} is away: {}", away->status.info.name, away->box, away->status.problem)});
}

bool is_served(const std::string& target, const std::vector<FleetGpu>& gpus) {
  return target.empty() ||
         std::ranges::any_of(gpus, [&](const FleetGpu& gpu) { return gpu.status.up && fits(gpu, target); });
}

std::vector<Request> for_each_model(const Request& request, const std::vector<FleetGpu>& gpus) {
  std::set<std::string> models;
  for (const FleetGpu& gpu : gpus) {
    if (gpu.status.up && gpu_fits(gpu.status.info, "", request.arch)) models.insert(gpu.status.info.name);
  }
  if (models.empty()) models.insert("");
  std::vector<Request> requests;
  for (const std::string& model : models) requests.emplace_back(request).gpu = model;
  return requests;
}

Json skipped_model_notes(const Request& request, const std::vector<FleetGpu>& gpus) {
  std::set<std::string> told;
  for (const Request& one : for_each_model(request, gpus)) told.insert(one.gpu);
  Json notes = Json::array();
  for (const auto& [status, box] : gpus) {
    if (!told.insert(status.info.name).second) continue;
    const std::string cause = gpu_fits(status.info, "", request.arch)
                                  ? std::format("it is down on {}: {}", box, status.problem)
                                  : std::format("it is {}, and the request is for {}", status.info.arch, request.arch);
    notes.push_back(
        {{"code", "gpu_skipped"}, {"message", std::format("The {} was skipped, as {}.", status.info.name, cause)}});
  }
  return notes;
}

Fleet::Fleet(Database& database, Engine& engine, const std::string& box)
    : database_(database), engine_(engine), box_(box.empty() ? host_name() : box), daemon_(random_id()) {}

std::vector<FleetGpu> Fleet::local() const {
  std::vector<FleetGpu> gpus;
  for (GpuStatus& status : engine_.gpus()) gpus.push_back({std::move(status), box_});
  return gpus;
}

std::vector<FleetGpu> Fleet::all() const {
  std::vector<FleetGpu> gpus = local();
  if (!database_.shared()) return gpus;
  for (const BoxRecord& box : other_boxes(database_, daemon_)) {
    for (const Json& entry : box.gpus) {
      FleetGpu gpu{{{entry.at("name"), entry.at("uuid"), entry.at("arch"), entry.at("sm_count"), entry.at("driver")}},
                   entry.at("box")};
      gpu.status.up = box.present && entry.at("up");
      if (!gpu.status.up)
        gpu.status.problem = box.present ? entry.at("problem") : "its daemon has stopped or is cut off";
      // A daemon that was restarted has left its old entry behind.
      const bool superseded = std::ranges::any_of(gpus, [&](const FleetGpu& newer) {
        return newer.status.info.uuid == gpu.status.info.uuid && (!box.present || newer.box == gpu.box);
      });
      if (!superseded) gpus.push_back(std::move(gpu));
    }
  }
  std::ranges::stable_sort(gpus, {}, &FleetGpu::box);
  return gpus;
}

void Fleet::announce(std::int64_t lease_ms) {
  if (database_.shared()) announce_box(database_, daemon_, describe(local()), lease_ms);
}

std::optional<std::string> Fleet::enter(const std::string& target) {
  const std::vector<FleetGpu> gpus = local();
  const std::scoped_lock lock(mutex_);
  std::optional<std::string> best;
  for (const FleetGpu& gpu : gpus) {
    const std::string& uuid = gpu.status.info.uuid;
    if (gpu.status.up && fits(gpu, target) && (!best || load_[uuid] < load_[*best])) best = uuid;
  }
  if (best) ++load_[*best];
  return best;
}

void Fleet::leave(const std::string& uuid) {
  const std::scoped_lock lock(mutex_);
  --load_[uuid];
}

}  // namespace opclock
