#include "recurrent.hpp"

OPDOCK_PLUGIN("recurrent", "1.0", ops) {
  opdock::recurrent::add_lstm(ops);
  opdock::recurrent::add_lstm_cell(ops);
  opdock::recurrent::add_gru(ops);
  opdock::recurrent::add_rnn(ops);
  opdock::recurrent::add_sru(ops);
}
