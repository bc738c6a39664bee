// opdock weights
#include <opdock/weights_format.hpp>

#include "cli/files.hpp"
#include "cli/output.hpp"

namespace opdock::cli {

void WeightsCommand::operator()() const {
  save_results(target, {{"arr_0", convert_weights(load_array(input_path(source)), from, to)}});
}

}  // namespace opdock::cli
