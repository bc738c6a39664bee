#include "common/gemm.hpp"
