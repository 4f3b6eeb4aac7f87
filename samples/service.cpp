// The recipe for a service, in docs/recipes.md: two threads log requests into hourly partitions.

#include <inlay/inlay.h>

#include <chrono>
#include <string>
#include <thread>

struct Request {
  std::chrono::sys_time<std::chrono::microseconds> time;
  std::string route;
  int status;
};
INLAY_RECORD(Request, time, route, status)

void serve(inlay::RollingWriter& log, const std::string& route) {
  for (int number = 0; number < 1000; ++number) {
    const auto now = floor<std::chrono::microseconds>(std::chrono::system_clock::now());
    log.write(Request{now, route, number % 100 == 0 ? 500 : 200});
  }
}

int main() {
  inlay::RollingWriter log("requests", inlay::schema_of<Request>(), {.partition_by = {"hour(time)"}});
  std::thread cart(serve, std::ref(log), "/cart");
  std::thread search(serve, std::ref(log), "/search");
  cart.join();
  search.join();
  log.close();
}
