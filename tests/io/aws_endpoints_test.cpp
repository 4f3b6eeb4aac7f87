// AWS's own addresses are tested here, and only as text: none of these functions contacts a host.
#ifdef INLAY_HAS_REMOTE

#include "connectors/remote/s3/aws_endpoints.h"

#include <cstdlib>

#include "connectors/remote/s3/command.h"
#include "io/files.h"

namespace inlay::test {
namespace {

using namespace remote;

/// Sets or removes an environment variable while it lives.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    set(value);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { set(before_); }

 private:
  void set(const std::string& value) const { value.empty() ? ::unsetenv(name_) : ::setenv(name_, value.c_str(), 1); }

  const char* name_;
  std::string before_;
};

AwsConfig config_with(const std::string& settings) {
  const TempFolder folder;
  put(*local_file_system(), folder.path() + "/config", "[default]\n" + settings);
  const ScopedVariable config("AWS_CONFIG_FILE", folder.path() + "/config");
  const ScopedVariable credentials("AWS_SHARED_CREDENTIALS_FILE", "/dev/null");
  return AwsConfig("default");
}

TEST_CASE("a profile chooses among Amazon's hosts") {
  const ScopedVariable general("AWS_ENDPOINT_URL", "");
  const ScopedVariable specific("AWS_ENDPOINT_URL_S3", "");
  const auto url = [](const std::string& settings, const char* region = "eu-west-1", const char* bucket = "b") {
    return s3_url(find_endpoint(config_with(settings), "s3"), S3Addressing::automatic, region, bucket, "a b/c");
  };
  CHECK(url("") == "https://b.s3.eu-west-1.amazonaws.com/a%20b/c");
  CHECK(url("", "cn-north-1") == "https://b.s3.cn-north-1.amazonaws.com.cn/a%20b/c");
  CHECK(url("", "eu-west-1", "b.c") == "https://s3.eu-west-1.amazonaws.com/b.c/a%20b/c");
  CHECK(url("use_fips_endpoint = True", "us-east-2") == "https://b.s3-fips.us-east-2.amazonaws.com/a%20b/c");
  CHECK(url("use_dualstack_endpoint = true") == "https://b.s3.dualstack.eu-west-1.amazonaws.com/a%20b/c");
  CHECK(url("s3 =\n use_accelerate_endpoint = true") == "https://b.s3-accelerate.amazonaws.com/a%20b/c");
  CHECK(url("endpoint_url = store.example/") == "https://store.example/b/a%20b/c");
  CHECK(url("endpoint_url = store.example\nignore_configured_endpoint_urls = true") == url(""));

  // Each of these means another store, and must not fall back to Amazon.
  CHECK(mentions(error_of([&] { url("services = absent"); }), "[services absent]"));
  CHECK(mentions(error_of([&] { url("s3 =\n endpoint_url = store.example"); }), "nests endpoint_url"));
  CHECK(mentions(error_of([&] { url("endpoint_url store.example"); }), "line 2"));
}

TEST_CASE("STS is reached in the region") {
  CHECK(sts_url({}, "eu-west-1") == "https://sts.eu-west-1.amazonaws.com/");
  CHECK(sts_url({}, "cn-north-1") == "https://sts.cn-north-1.amazonaws.com.cn/");
  CHECK(sts_url({.uses_fips = true}, "us-east-2") == "https://sts-fips.us-east-2.amazonaws.com/");
  CHECK(sts_url({.uses_fips = true}, "us-gov-west-1") == "https://sts.us-gov-west-1.amazonaws.com/");
  CHECK(sts_url({.uses_dual_stack = true}, "eu-west-1") == "https://sts.eu-west-1.api.aws/");
}

TEST_CASE("container credentials come over TLS, from loopback or from the agent") {
  const auto url = [](const char* relative, const char* full) {
    const ScopedVariable relative_uri("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", relative);
    const ScopedVariable full_uri("AWS_CONTAINER_CREDENTIALS_FULL_URI", full);
    return container_credentials_url();
  };
  CHECK(url("", "").empty());
  CHECK(url("/v2/id", "http://localhost/") == "http://169.254.170.2/v2/id");
  for (const char* full : {"https://agent.example/a", "http://127.1.2.3:80/a", "http://[::1]/a",
                           "http://169.254.170.23/v1", "http://[fd00:ec2::23]/v1"}) {
    CHECK(url("", full) == full);
  }
  for (const char* full :
       {"http://agent.example/", "http://127.0.0.1.example/", "http://localhost@agent.example/", "file:///a"}) {
    CHECK(mentions(error_of([&] { url("", full); }), "must use https"));
  }
  CHECK(mentions(error_of([&] { url(".example/", ""); }), "start with a slash"));
}

TEST_CASE("instance metadata has an address for each IP version") {
  const ScopedVariable endpoint("AWS_EC2_METADATA_SERVICE_ENDPOINT", "");
  CHECK(instance_metadata_url(config_with("")) == "http://169.254.169.254");
  CHECK(instance_metadata_url(config_with("ec2_metadata_service_endpoint_mode = IPv6")) == "http://[fd00:ec2::254]");
}

TEST_CASE("a command line is split as a shell does, and nothing is expanded") {
  using Words = std::vector<std::string>;
  CHECK(shell_words(R"( "/a b/c" --d='e "f"' g\ h "" "i\"\j" '\' $HOME; )") ==
        Words{"/a b/c", R"(--d=e "f")", "g h", "", R"(i"\j)", "\\", "$HOME;"});
  CHECK(shell_words("a 'b").empty());
}

}  // namespace
}  // namespace inlay::test

#endif
