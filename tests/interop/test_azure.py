"""What is Azure's own, against Azurite: credentials, paging, and folders that are blobs."""

import base64
import json
import re
import shutil
import subprocess
import time
from dataclasses import replace
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.dataset as ds
import pytest

import product
from folder_checks import refuse
from servers import BUCKET, HOST, Reply, parquet_bytes, run_cases, s3_error
from stores import ACCOUNT, azurite

ROWS = pa.table({"v": range(7), "k": list("abcdefg")})


@pytest.fixture
def site(visit_store):
    return visit_store("azure")


def use_sas(site, monkeypatch, sas):
    connection = f"BlobEndpoint={site.proxy.url}/{ACCOUNT};SharedAccessSignature={sas}"
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", connection)


def test_pyarrows_dataset_is_read_by_each_scheme(site):
    path = f"{BUCKET}/{site.folder}"
    layout = {"format": "parquet", "partitioning": ["k"], "partitioning_flavor": "hive"}
    ds.write_dataset(ROWS, path, filesystem=site.store.arrow_files(), **layout)
    for uri in (site.uri, *(f"{s}://{BUCKET}@{ACCOUNT}.dfs.core.windows.net/{site.folder}" for s in ("abfs", "abfss"))):
        assert product.same_values(product.read(uri), ROWS)
    refuse(f"{uri}/missing", "cat", f"{uri}/missing")


def test_a_sas_allows_what_it_names(site, monkeypatch):
    use_sas(site, monkeypatch, site.store.sas("cw"))
    product.write(ROWS, f"{site.uri}/a.parquet")
    refuse("check the credentials", "cat", f"{site.uri}/a.parquet")
    use_sas(site, monkeypatch, "?" + unquote(site.store.sas("r")))
    assert product.same_values(product.read(f"{site.uri}/a.parquet"), ROWS)
    refuse("takes the right List", "cat", site.uri)
    assert not any("authorization" in request.headers for request, _, _ in site.proxy.log)


def test_the_settings_may_come_one_by_one(site, monkeypatch):
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", "")
    refuse("no Azure account is known", "cat", site.uri)
    monkeypatch.setenv("AZURE_STORAGE_SERVICE_ENDPOINT", f"{site.proxy.url}/{ACCOUNT}")
    refuse("no credentials were found", "cat", site.uri)
    monkeypatch.setenv("AZURE_STORAGE_KEY", base64.b64encode(b"another key").decode())
    refuse("check the credentials", "cat", site.uri)
    monkeypatch.setenv("AZURE_STORAGE_KEY", site.store.key)
    refuse("ContainerNotFound", "cat", "az://elsewhere/a")


def test_credentials_reach_no_message(site, monkeypatch):
    site.proxy.respond = lambda r: s3_error(
        403, "No", f"{r.headers.get('authorization')} {r.path.split('sig=')[-1][:60]}".split("&")[0]
    )
    assert "quotes a credential" in product.cli("cat", f"{site.uri}/").stderr
    use_sas(site, monkeypatch, site.store.sas("rl"))
    assert "quotes a credential" in product.cli("cat", f"{site.uri}/").stderr


@pytest.mark.network_cases
def test_a_bearer_token_is_taken_over_tls(site, monkeypatch, tmp_path):
    product.require(shutil.which("openssl"), "openssl")
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    creation = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={HOST} -addext"
    subprocess.run([*creation.split(), f"subjectAltName=IP:{HOST}", "-keyout", key, "-out", certificate], check=True)
    now = int(time.time())
    claims = {
        "aud": "https://storage.azure.com",
        "iss": "https://sts.windows.net/t/",
        "iat": now,
        "nbf": now - 60,
        "exp": now + 900,
    }
    token = ".".join(
        base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=")
        for part in ({"alg": "none"}, claims, 0)
    )
    with azurite("--oauth", "basic", "--cert", str(certificate), "--key", str(key)) as store:
        endpoint = f"https://{HOST}:{store.port}/{ACCOUNT}"
        container = f"{endpoint}/{BUCKET}?restype=container&{store.sas('rwc')}"
        subprocess.run(["curl", "-fsS", "--cacert", certificate, "-X", "PUT", container], check=True)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", f"BlobEndpoint={endpoint}")
        monkeypatch.setenv("AZURE_STORAGE_TOKEN", token)
        run_cases("[store][faultless]", root=site.uri)

    # Azurite refuses a token with 403, where Azure answers 401.
    site.proxy.respond = lambda request: Reply(201 if request.headers["authorization"] == "Bearer new" else 401)
    run_cases("[azure-token]", root=site.uri, endpoint=site.proxy.url, secret="new")


def test_a_token_goes_to_no_other_host_without_tls(site, monkeypatch):
    monkeypatch.setenv(
        "AZURE_STORAGE_CONNECTION_STRING", f"BlobEndpoint=http://store.localhost:{site.proxy.server_port}/a"
    )
    monkeypatch.setenv("AZURE_STORAGE_TOKEN", "token")
    refuse("only over https", "cat", site.uri)
    assert not site.proxy.log


def test_listings_come_in_pages_that_may_be_empty(site, monkeypatch):
    product.write(ROWS, site.uri, partition_by=["k"])
    use_sas(site, monkeypatch, site.store.sas("rl"))  # Unlike a shared key, it lets the query be changed.

    def in_pages(request):
        if "comp=list" not in request.path:
            return site.store.forward(request)
        if "marker=" not in request.path:
            return Reply(200, b"<EnumerationResults><Blobs/><NextMarker>a +</NextMarker></EnumerationResults>")
        return site.store.forward(
            replace(request, path=re.sub(r"marker=a%20%2B&|maxresults=1&", "", request.path) + "&maxresults=2")
        )

    site.proxy.respond = in_pages
    assert product.same_values(product.read(site.uri), ROWS)
    assert sum(f"marker={site.folder}" in request.path for request, _, _ in site.proxy.log) >= 3


def test_a_name_that_xml_cannot_carry_is_listed_with_escapes(site):
    site.store.put(f"{BUCKET}/{site.folder}/a+b.parquet", parquet_bytes(ROWS))

    def with_escapes(request):
        reply = site.store.forward(request)
        name = f"<Name>{site.folder}/a+b".encode()
        return replace(reply, body=reply.body.replace(name, f'<Name Encoded="true">{site.folder}%2Fa%2Bb'.encode()))

    site.proxy.respond = with_escapes
    assert product.same_values(product.read(site.uri), ROWS)


def test_blobs_that_stand_for_folders_are_no_files(site):
    for folder in ("", "/k=a", "/k=empty"):
        site.store.put(f"{BUCKET}/{site.folder}{folder}", **{"x-ms-meta-hdi_isfolder": "true"})
    site.store.put(f"{BUCKET}/{site.folder}/k=a/0.parquet", parquet_bytes(ROWS.select(["v"])[:1]))
    assert product.same_values(product.read(site.uri), ROWS[:1])
    product.write(ROWS.select(["v"])[1:2], f"{site.uri}/k=empty", if_exists="append")
    assert product.read(site.uri).to_pydict() == {"v": [0, 1], "k": ["a", "empty"]}


def test_no_partition_folder_ends_in_a_dot(tmp_path):
    table = pa.table({"n": [1, 2], "k": ["..", "Acme Inc."]})
    product.write(table, tmp_path / "f", partition_by=["k"])
    assert sorted(path.name for path in (tmp_path / "f").glob("k=*")) == ["k=.%2E", "k=Acme%20Inc%2E"]
    theirs = ds.dataset(tmp_path / "f", partitioning="hive").to_table()
    assert theirs.to_pylist() == product.read(tmp_path / "f").to_pylist() == table.to_pylist()
