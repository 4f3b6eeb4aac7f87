"""Modular encryption, against the public files and pyarrow."""

import base64
import contextlib
import json
import os
import subprocess
import time
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow.parquet import encryption

import inlay
import product

SECRET = b"confidential"
KEYS = {"footer": bytes(range(16)), "pii": bytes(range(24)), "pay": bytes(range(32))}
ROWS = pa.table(
    {
        "id": range(3000),
        "ssn": [f"confidential {i:04}" for i in range(3000)],
        "kind": [None, "confidential a", "confidential b"] * 1000,
        "pay": [{"amounts": [i, None] * (i % 3), "note": "confidential"} for i in range(3000)],
    }
)
ALL = {"key_file": "keys.json"}
UNIFORM = ALL | {"footer_key": "footer"}
BY_COLUMN = UNIFORM | {"column_keys": {"ssn": "pii", "kind": "footer", "pay": "pay"}}
LAYOUT = {"compression": "none", "row_group_rows": 1200, "page_rows": 300, "bloom_filters": ["ssn"]}
ALGORITHMS = {"aes_gcm": "AES_GCM_V1", "aes_gcm_ctr": "AES_GCM_CTR_V1"}


def key_file(path, keys):
    Path(path).write_text(json.dumps({name: key.hex() for name, key in keys.items()}))
    return path


@pytest.fixture(autouse=True)
def in_folder_with_keys(in_empty_folder):
    product.require_connector("crypto")
    key_file("keys.json", KEYS)


def read(path, **options):
    return inlay.read(path, **options).to_arrow()


def run(*words):
    done = product.cli(*words)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def refusal(*words):
    done = product.cli(*words)
    assert done.returncode != 0
    return done.stderr


class Kms(encryption.KmsClient):
    """Serves pyarrow and inlay alike. It only pretends to encrypt."""

    def __init__(self, allowed=KEYS):
        super().__init__()
        self.allowed, self.calls = allowed, 0

    def wrap_key(self, key, master_key):
        self.calls += 1
        return base64.b64encode(master_key.encode() + key[::-1])

    def unwrap_key(self, wrapped_key, master_key):
        self.calls += 1
        if master_key not in self.allowed:
            raise PermissionError("not for you")
        return base64.b64decode(wrapped_key).removeprefix(master_key.encode())[::-1]


def read_by_pyarrows_kms(path):
    factory = encryption.CryptoFactory(lambda _: Kms())
    properties = factory.file_decryption_properties(encryption.KmsConnectionConfig())
    return pq.ParquetFile(path, decryption_properties=properties, page_checksum_verification=True).read()


def test_the_public_files():
    short = {"kf": b"0123456789012345", "kc1": b"1234567890123450", "kc2": b"1234567890123451"}
    long = {"kf": b"01234567890123456789012345678901"}
    long |= {f"kc{n}": b"1234567890123456789012345678901%d" % (n + 1) for n in range(1, 9)}
    paths = sorted(product.shared_data("parquet-testing/encrypted").rglob("*.encrypted"))
    assert len(paths) == 13
    for path in paths:
        options = {"key_file": key_file("public.json", long if path.parent.name == "aes256" else short)}
        options |= {"aad_prefix": "tester"} if "disable_aad" in path.name else {}
        table = product.read(path, **options)
        if "external" in path.name:
            assert table["integers"].to_pylist() == list(range(100))
        elif "bloom" in path.name:
            wanted = table["double_field"][1234].as_py()
            assert product.read(path, filter=f"double_field = {wanted!r}", **options).num_rows == 1
        else:
            assert table["double_field"].to_pylist() == [i * 1.1111111 for i in range(50)], path
            # The three words of row i are i, i + 1 and i + 2, which is a fraction of a second in the year -4713.
            times = [i + ((i + 1) << 32) + (i + 2 - 2_440_588) * 86_400 * 10**9 for i in range(50)]
            assert [seconds.scaleb(9) for seconds in table["int96_field"].to_pylist()] == times
            assert b"seconds since 1970" in product.library().inlay_last_notes()
        verdict = run("verify", path, *(f"--{name.replace('_', '-')}={value}" for name, value in options.items()))
        assert ("bloom filters" in verdict) == ("bloom" in path.name)


@pytest.mark.parametrize("plaintext_footer", [False, True])
@pytest.mark.parametrize("cipher", ALGORITHMS)
@pytest.mark.parametrize(("name", "version"), [("footer", 1), ("pii", 2), ("pay", 1)])
def test_pyarrow_and_inlay_read_each_other_with_one_key(name, version, cipher, plaintext_footer):
    shared = {"plaintext_footer": plaintext_footer, "store_aad_prefix": name != "pay"}
    layout = LAYOUT | {"page_version": f"v{version}"}
    inlay.write(ROWS, "ours", **ALL, **layout, **shared, footer_key=name, cipher=cipher, aad_prefix="t1")
    assert SECRET not in Path("ours").read_bytes() and (b"ssn" in Path("ours").read_bytes()) == plaintext_footer
    properties = encryption.create_decryption_properties(KEYS[name], aad_prefix=b"t1")
    assert pq.ParquetFile("ours", decryption_properties=properties, page_checksum_verification=True).read() == ROWS
    assert read("ours", **ALL, aad_prefix="t1") == ROWS

    if cipher == "aes_gcm_ctr" and plaintext_footer:
        return  # pyarrow names the wrong cipher in such a footer, and cannot read the file itself.
    properties = encryption.create_encryption_properties(
        KEYS[name], aad_prefix=b"t1", encryption_algorithm=ALGORITHMS[cipher], **shared
    )
    layout = {"data_page_version": f"{version}.0", "max_rows_per_page": 300, "row_group_size": 1200}
    pq.write_table(ROWS, "theirs", encryption_properties=properties, write_page_index=True, **layout)
    assert read("theirs", **ALL, aad_prefix="t1") == ROWS
    assert read("theirs", **ALL, aad_prefix="t1", filter="id = 2222") == ROWS.slice(2222, 1)
    run("verify", "theirs", "--key-file=keys.json", "--aad-prefix=t1")


@pytest.mark.parametrize("plaintext_footer", [False, True])
@pytest.mark.parametrize("double_wrapping", [False, True])
def test_pyarrow_and_inlay_read_each_other_through_a_kms(plaintext_footer, double_wrapping):
    client = Kms()
    options = {"footer_key": "footer", "column_keys": BY_COLUMN["column_keys"], "plaintext_footer": plaintext_footer}
    inlay.write(ROWS, "ours", kms_client=client, **options, **LAYOUT)
    assert SECRET not in Path("ours").read_bytes() and read_by_pyarrows_kms("ours") == ROWS

    settings = encryption.EncryptionConfiguration(
        "footer", column_keys={"pii": ["ssn"]}, plaintext_footer=plaintext_footer, double_wrapping=double_wrapping
    )
    factory = encryption.CryptoFactory(lambda _: Kms())
    properties = factory.file_encryption_properties(encryption.KmsConnectionConfig(), settings)
    pq.write_table(ROWS, "theirs", encryption_properties=properties)
    assert read("theirs", kms_client=client) == ROWS
    assert read("theirs", kms_client=Kms({"footer"}), drop="ssn") == ROWS.drop("ssn")
    with pytest.raises(inlay.Error, match='column ssn: the key "pii" is needed.*PermissionError: not for you'):
        inlay.read("theirs", kms_client=Kms({"footer"}))


def test_a_kms_is_asked_once_for_a_whole_folder():
    client = Kms()
    inlay.write(ROWS, "out/", kms_client=client, footer_key="footer", max_file_bytes=5000, threads=1)
    assert len(list(Path("out").iterdir())) > 3 and client.calls == 1
    assert read("out", kms_client=client, threads=1) == ROWS and client.calls == 2


def test_the_manuals_example_of_a_callback():
    table, vault = ROWS, KEYS
    inlay.write(table, "users.parquet", key_callback=vault.get, footer_key="footer", column_keys={"ssn": "pii"})
    rows = inlay.read("users.parquet", key_callback=vault.get)
    assert rows.to_arrow() == ROWS
    assert pl.DataFrame(inlay.scan("users.parquet", key_callback=vault.get, batch_rows=100)).height == 3000
    with pytest.raises(inlay.Error, match="as bytes"):
        inlay.read("users.parquet", key_callback=lambda name: vault[name].hex())


def test_missing_keys_stop_only_their_columns():
    inlay.write(ROWS, "a.parquet", **BY_COLUMN, **LAYOUT)
    some = {"key_file": key_file("some.json", {"footer": KEYS["footer"], "pay": KEYS["pay"]})}
    assert read("a.parquet", **some, drop="ssn", filter="id = 1500") == ROWS.drop("ssn").slice(1500, 1)
    assert inlay.scan("a.parquet", **some).count() == 3000
    with pytest.raises(inlay.Error, match='column ssn: the key "pii" is needed, but the key file "some.json" lacks it'):
        inlay.read("a.parquet", **some)
    shown = run("inspect", "a.parquet", "--key-file=some.json", "--pages")
    assert '"pii", which is missing' in shown and "confidential 0000" not in shown

    inlay.write(ROWS, "signed.parquet", **BY_COLUMN, plaintext_footer=True)
    assert read("signed.parquet", columns="id") == pq.read_table("signed.parquet", columns=["id"]) == ROWS.select([0])
    assert pl.read_parquet("signed.parquet", columns=["id"]).height == 3000
    assert not inlay.read_footer("signed.parquet")["encryption"]["is_authenticated"]
    assert inlay.read_footer("signed.parquet", **ALL)["encryption"]["is_authenticated"]


def test_filters_prune_by_encrypted_statistics_indexes_and_bloom_filters():
    inlay.write(ROWS, "a.parquet", **BY_COLUMN, **LAYOUT)

    def explained(value):
        words = run(
            "cat", "a.parquet", "--key-file=keys.json", "--columns=ssn", "--explain", f"--filter=ssn = '{value}'"
        )
        return " ".join(words.split())

    assert "row groups: 1 read, 2 skipped pages: 1 read, 9 skipped" in explained("confidential 2222")
    assert "row groups: 0 read, 3 skipped" in explained("confidential 2222x")


@pytest.mark.parametrize("cipher", ALGORITHMS)
def test_swapped_pages_and_wrong_keys_are_noticed(cipher):
    numbers = pa.table({"a": [1 << 40] * 8, "b": [1 << 41] * 8})
    options = UNIFORM | {"row_group_rows": 4, "page_rows": 2, "dictionary": False, "cipher": cipher}
    for path in ("a", "b"):
        inlay.write(numbers, path, **options)
    groups = json.loads(run("inspect", "a", "--key-file=keys.json", "--json", "--pages"))["row_groups"]
    pages = [page for group in groups for column in group["columns"] for page in column["pages"]]
    own, other = Path("a").read_bytes(), Path("b").read_bytes()
    first, size = pages[0]["offset"], pages[1]["offset"] - pages[0]["offset"]
    # The next page, the next column's, the next row group's, and the same of another file.
    for source, offset in [*((own, pages[n]["offset"]) for n in (1, 2, 4)), (other, first)]:
        Path("swapped").write_bytes(own[:first] + source[offset : offset + size] + own[first + size :])
        with pytest.raises(inlay.Error, match="column a: the page header at byte .* fails authentication"):
            inlay.read("swapped", **ALL)
    with pytest.raises(inlay.Error, match="the footer fails authentication: the key .* is wrong"):
        inlay.read("a", key_callback=lambda _: bytes(16))


def test_an_aad_prefix_names_the_file_that_is_wanted():
    inlay.write(ROWS, "stored", **UNIFORM, aad_prefix="2031")
    inlay.write(ROWS, "supplied", **UNIFORM, aad_prefix="2031", store_aad_prefix=False)
    inlay.write(ROWS, "none", **UNIFORM)
    assert read("stored", **ALL) == read("supplied", **ALL, aad_prefix="2031") == ROWS
    for path, prefix, words in (
        ("stored", "2030", 'written with "2031"'),
        ("none", "2030", "written with none"),
        ("supplied", "2030", "fails authentication"),
        ("supplied", "", "aad_prefix must give it"),
    ):
        with pytest.raises(inlay.Error, match=words):
            inlay.read(path, **ALL, aad_prefix=prefix)


@pytest.mark.parametrize("plaintext_footer", [False, True])
def test_a_copy_must_be_told_whether_to_encrypt(plaintext_footer):
    Path("in").mkdir()
    for path in ("in/a.parquet", "in/b.parquet"):
        inlay.write(ROWS, path, **BY_COLUMN, **LAYOUT, plaintext_footer=plaintext_footer)
    inlay.write(ROWS, "clear.parquet")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    for command in (
        ["convert", "in", "-o", "out.parquet"],
        ["convert", "in", "-o", "out.csv", "--columns=id"],
        ["merge", "clear.parquet", "in", "-o", "out.parquet"],
        ["compact", "in"],
        ["convert", "clear.parquet", "-o", "in/a.parquet", "--append"],
        ["convert", "clear.parquet", "-o", "in", "--append"],
    ):
        for keys in ([], ["--key-file=keys.json"]):
            assert "give --footer-key to encrypt what is written, or --decrypt" in refusal(*command, *keys), command
    assert before == {path: path.read_bytes() for path in Path().rglob("*.*")}

    encrypting = ["--key-file=keys.json", "--footer-key=pay"]
    run("merge", "clear.parquet", "in", "-o", "merged", *encrypting, "--cipher=aes_gcm_ctr")
    run("convert", "clear.parquet", "-o", "merged", "--append", *encrypting)
    properties = encryption.create_decryption_properties(KEYS["pay"])
    assert pq.ParquetFile("merged", decryption_properties=properties).read() == pa.concat_tables([ROWS] * 4)
    assert "6 bloom filters" in run("verify", "merged", "--key-file=keys.json")
    run("merge", "merged", "-o", "opened", "--key-file=keys.json", "--decrypt")
    assert pq.read_table("opened", page_checksum_verification=True) == pa.concat_tables([ROWS] * 4)
    run("convert", "clear.parquet", "-o", "in", "--append", *encrypting)
    run("compact", "in", *encrypting)
    (compacted,) = Path("in").iterdir()
    assert pq.ParquetFile(compacted, decryption_properties=properties).read() == pa.concat_tables([ROWS] * 3)
    assert SECRET not in Path("merged").read_bytes() + compacted.read_bytes()


@pytest.mark.parametrize("before", [UNIFORM, BY_COLUMN])
@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("convert clear.parquet -o in/b.parquet --append", "in/b.parquet"),
        ("convert clear.parquet -o in --append", "in/part*"),
        ("merge in -o out.parquet", "out.parquet"),
        ("merge in/b.parquet -o out.parquet", "out.parquet"),
        ("compact in", "in/*"),
    ],
)
def test_an_encrypted_column_is_left_in_the_clear_only_on_request(before, command, output):
    inlay.write(ROWS, "clear.parquet")
    Path("in").mkdir()
    inlay.write(ROWS, "in/a.parquet", compression="none")
    inlay.write(ROWS, "in/b.parquet", **before, compression="none")
    words = [*command.split(), "--key-file=keys.json", "--footer-key=footer"]
    words += [f"--column-key={column}=pii" for column in ("id", "kind", "pay")]
    files = {path: path.read_bytes() for path in Path().rglob("*.*")}
    message = refusal(*words)
    assert "ssn" in message and "the column is encrypted" in message and "--decrypt" in message
    assert files == {path: path.read_bytes() for path in Path().rglob("*.*")}

    run(*words, "--decrypt")
    (written,) = Path().glob(output)
    footer_only = key_file("footer.json", {"footer": KEYS["footer"]})
    assert read(written, key_file=footer_only, columns=["ssn"])[:3000] == ROWS.select(["ssn"])


def test_a_compaction_tells_how_many_files_it_does_not_encrypt():
    for path in ("in/k=1/a.parquet", "in/k=1/b.parquet", "in/k=2/a.parquet"):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        inlay.write(ROWS, path)
    words = ["compact", "in", "--key-file=keys.json", "--footer-key=footer"]
    assert "1 file is not rewritten, and so neither encrypted" in run(*words)
    assert "2 files are not rewritten" in run(*words)


@pytest.mark.parametrize("footer", [[], ["--plaintext-footer"]])
def test_no_copy_shows_the_keys_of_an_encrypted_variant(footer):
    Path("a.jsonl").write_text('{"confidential": 1}\n')
    Path("in").mkdir()
    for path in ("in/a.parquet", "in/b.parquet"):
        run("convert", "a.jsonl", "--row-column=v", "--no-arrow-schema", "-o", path)
    assert SECRET in Path("in/a.parquet").read_bytes()
    hiding = ["--key-file=keys.json", "--footer-key=footer", "--column-key=v=pii", *footer]
    assert "would show its keys" in refusal("merge", "in", "-o", "out.parquet", *hiding)
    assert "would show its keys" in refusal("convert", "in/b.parquet", "-o", "in/a.parquet", "--append", *hiding)
    run("merge", "in", "-o", "uniform.parquet", *hiding[:2])
    assert "would show its keys" in refusal("merge", "uniform.parquet", "-o", "out.parquet", *hiding)

    run("convert", "in/a.parquet", "-o", "a.parquet", *hiding)
    run("merge", "a.parquet", "in/b.parquet", "-o", "out.parquet", *hiding)
    run("compact", "in", *hiding)
    for path in ("out.parquet", *Path("in").iterdir()):
        assert "typed_value" not in run("inspect", path, "--key-file=keys.json")
        assert SECRET not in Path(path).read_bytes()
        assert run("cat", path, "--key-file=keys.json", "--format=jsonl") == '{"v":{"confidential":1}}\n' * 2


def test_an_append_cannot_drop_the_aad_prefix():
    inlay.write(ROWS, "clear.parquet")
    inlay.write(ROWS, "a.parquet", **UNIFORM, aad_prefix="t")
    words = ["convert", "clear.parquet", "-o", "a.parquet", "--append", "--key-file=keys.json", "--footer-key=footer"]
    assert "has an AAD prefix" in refusal(*words)
    run(*words, "--aad-prefix=t")
    assert read("a.parquet", **ALL, aad_prefix="t") == pa.concat_tables([ROWS] * 2)


@pytest.mark.parametrize(
    ("words", "result"),
    [
        (["merge", "f/a.parquet", "f/b.parquet", "-o", "out.parquet"], "out.parquet"),
        (["compact", "f"], "f"),
        (["convert", "clear.parquet", "-o", "f", "--append"], "f"),
    ],
    ids=["merge", "compact", "append"],
)
def test_a_folder_or_a_merge_cannot_lose_the_aad_prefix(words, result):
    Path("f").mkdir()
    inlay.write(ROWS, "clear.parquet")
    for path in ("f/a.parquet", "f/b.parquet"):
        inlay.write(ROWS, path, **UNIFORM, aad_prefix="t")
    words = [*words, "--key-file=keys.json", "--footer-key=footer"]
    assert "has an AAD prefix" in refusal(*words)
    run(*words, "--aad-prefix=t")
    assert read(result, **ALL, aad_prefix="t").num_rows >= 2 * ROWS.num_rows


@pytest.mark.parametrize(
    ("path", "options", "words"),
    [
        ("a.parquet", ALL, "give option footer_key"),
        ("a.parquet", {"footer_key": "footer"}, "use option key_file"),
        ("a.parquet", ALL | {"column_keys": {"ssn": "pii"}}, "nothing is encrypted without"),
        ("a.parquet", UNIFORM | {"column_keys": {"snn": "pii"}}, "which is no column"),
        ("a.parquet", UNIFORM | {"column_keys": {"ssn": "lost"}}, '"lost" is needed'),
        ("a.parquet", UNIFORM | {"decrypt": True}, "not both"),
        ("a.csv", UNIFORM, "does not apply to the format csv"),
        ("out", BY_COLUMN | {"partition_by": "kind"}, "into the folders' names"),
    ],
)
def test_options_that_would_leave_values_in_the_clear_are_refused(path, options, words):
    with pytest.raises(inlay.Error, match=words):
        inlay.write(ROWS, path, **options)
    assert os.listdir() == ["keys.json"]


def test_no_message_or_split_shows_a_key():
    digits = KEYS["pay"].hex()
    inlay.write(ROWS, "a.parquet", **UNIFORM)
    assert not any(key.hex().encode() in b"".join(inlay.scan("a.parquet", **ALL).splits()) for key in KEYS.values())
    messages = [
        refusal("convert", "a.parquet", "-o", "b", "--key-file=keys.json", f"--footer-key={digits}"),
        refusal("cat", "a.parquet", f"--key-file={digits}"),
        refusal("cat", "a.parquet", f"--key-file={json.dumps({'footer': digits})}"),
    ]
    for content in (f'{{"footer": "{digits}0"}}', f'{{"footer": "{digits}"', f'{{"{digits}": "footer"}}', digits):
        Path("bad.json").write_text(content)
        messages.append(refusal("cat", "a.parquet", "--key-file=bad.json"))
    assert all("key" in message and digits[:16] not in message for message in messages), messages


def test_a_key_file_may_be_a_pipe():
    inlay.write(ROWS, "in/", **UNIFORM, max_file_bytes=9000)
    for command in ("verify in", "schema in", "inspect in", "convert in -o out --footer-key pii"):
        subprocess.run(["bash", "-c", f"{product.program()} {command} --key-file <(cat keys.json)"], check=True)


def test_bad_rows_and_footer_metadata_tell_nothing():
    Path("a.csv").write_text("id\n1\n")
    words = refusal("convert", "a.csv", "-o", "b", "--key-file=keys.json", "--footer-key=pii", "--bad-rows=bad.csv")
    assert "in the clear" in words
    frame = pl.DataFrame({"level": pl.Series(["confidential"], dtype=pl.Enum(["confidential"]))})
    inlay.write(frame, "a.parquet", **UNIFORM, plaintext_footer=True)
    assert SECRET not in base64.b64decode(pq.read_metadata("a.parquet").metadata[b"ARROW:schema"])


@pytest.mark.parametrize("options", [["--sort-by=id desc", "--memory-limit=48M"], []], ids=["sorted", "spooled"])
def test_temporary_files_are_encrypted(options):
    """The program waits for the end of its input, while this reads the files without names that it holds open."""
    Path("a.schema").write_text("message m { required int64 id; required binary s (STRING); }")
    command = [product.program(), "convert", "-", "--from=csv", "-o", "a", "--key-file=keys.json", "--footer-key=pii"]
    command += [*options, "--schema=a.schema"] if options else []
    block = b"".join(b"%d,%s\n" % (i, SECRET * 80) for i in range(8000))
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(b"id,s\n")
        held, deadline = b"", time.monotonic() + 60
        while len(held) < 1 << 20 and time.monotonic() < deadline:
            process.stdin.write(block)
            for link in Path(f"/proc/{process.pid}/fd").iterdir():
                with contextlib.suppress(FileNotFoundError):
                    held = link.read_bytes() if str(link.readlink()).endswith("(deleted)") else held
    assert process.returncode == 0 and len(held) >= 1 << 20 and SECRET not in held
    assert read("a", **ALL, limit=1)["s"][0].as_py() == SECRET.decode() * 80
