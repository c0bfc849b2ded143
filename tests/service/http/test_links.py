"""A report's link opens that report without the key, and nothing else."""

from edgecount_service.http.links import ReportLinks
from edgecount_worker.settings import Settings, owner_of
from tests.support.bodies import detail, samples, slow_test

ANN, BOB = ({"Authorization": f"Bearer {key}"} for key in ("key-of-ann", "key-of-bob"))
BROWSER = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}


def made(client, seed, headers=ANN):
    return client.post("/v1/tests?wait=60", json=samples(seed), headers=headers).json()


def test_a_link_opens_its_report_and_nothing_else(keyed):
    client, job, other = keyed.client, made(keyed.client, 1), made(keyed.client, 2)
    link, own = job["report_url"], f"/v1/jobs/{job['id']}"
    page = client.get(link)
    assert (page.status_code, page.headers["referrer-policy"]) == (200, "no-referrer")
    assert page.text == client.get(f"{own}/report", headers=ANN).text
    query = link[link.index("?") :]
    token = query.partition("=")[2]
    for path in (f"/v1/jobs/{other['id']}/report", own, f"{own}/events", f"{own}/csv", "/v1/jobs"):
        detail(client.get(path + query), 401)
    for wrong in (link[:-1], link + "é", link.removesuffix(token), f"{own}/report"):
        assert "link is incomplete" in detail(client.get(wrong), 401)
    detail(client.delete(own + query), 401)
    detail(client.get(own, headers={"Authorization": f"Bearer {token}"}), 401)
    assert token not in keyed.server.log.read_text()


def test_every_reply_about_a_job_has_the_same_link(keyed, embedded):
    client, job = keyed.client, made(keyed.client, 3, BOB)
    own = f"/v1/jobs/{job['id']}"
    replies = [
        client.get(own, headers=BOB),
        client.get(f"{own}/events", headers=BOB),
        client.post(f"{own}/cancel", headers=BOB),
        client.get("/v1/jobs", headers=BOB),
    ]
    assert all(job["report_url"] in reply.text for reply in replies)
    proxied = client.get(own, headers=BOB | {"X-Forwarded-Prefix": "/a/b"}).json()
    assert proxied["report_url"] == "/a/b" + job["report_url"]
    assert client.get(job["report_url"], headers={"X-Forwarded-Prefix": "/a/b"}).is_success
    keyless = made(embedded.client, 3)
    assert keyless["report_url"] == f"/v1/jobs/{keyless['id']}/report"


def test_a_browser_is_told_to_wait_and_then_that_the_job_is_gone(keyed):
    job = keyed.client.post("/v1/tests?wait=0", json=slow_test(4), headers=ANN).json()
    waiting = keyed.client.get(job["report_url"], headers=BROWSER)
    assert (waiting.status_code, waiting.headers["refresh"]) == (409, "1")
    assert "<h1>The report is not ready yet" in waiting.text
    keyed.client.delete(f"/v1/jobs/{job['id']}", headers=ANN)
    gone = keyed.client.get(job["report_url"], headers=BROWSER)
    assert gone.status_code == 404 and "expired or been deleted" in gone.text
    assert "refresh" not in gone.headers


def test_another_server_honours_a_link_until_its_key_is_withdrawn(keyed):
    elsewhere = ReportLinks(Settings(api_keys="key-of-carl,key-of-bob"))
    anns, bobs = (made(keyed.client, 5, key)["report_url"].split("?token=") for key in (ANN, BOB))
    assert (elsewhere.signer(*anns), elsewhere.signer(*bobs)) == (None, owner_of(b"key-of-bob"))
