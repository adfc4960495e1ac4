import gzip
import logging
import traceback

import pytest
from django.utils import translation

from artifacts.fetching import FetchCode, FetchError, allowed_domains_for, fetch
from artifacts.media import PICTURES
from tests.artifacts.samples import LOGIN_PAGE, pdf, png
from tests.artifacts.web import HOST, PUBLIC_ADDRESS

LIMIT = 2**20
OTHER_ADDRESS = "93.184.215.15"


def get(url, **options):
    return fetch(url, **{"allowed_domains": ["example.com"], "max_bytes": LIMIT, "accept": PICTURES, **options})


def failure(url, **options):
    with pytest.raises(FetchError) as caught:
        get(url, **options)
    return caught.value.code


def test_a_picture_is_typed_by_its_bytes_and_fetched_without_credentials(web):
    fetched = get(web.serve("/a/guide.pdf?v=2", png(), headers={"Content-Type": "text/html"}))
    assert (fetched.data, fetched.media_type, fetched.filename) == (png(), "image/png", "guide.png")
    assert not {"Authorization", "Cookie"} & set(web.requests[0][1])


@pytest.mark.parametrize(
    "link",
    [" https://files.example.com/请假 1.png#top\n", "HTTPS://Files.Example.com.:443/%E8%AF%B7%E5%81%87%201.png"],
)
def test_a_messy_link_is_the_same_link(web, link):
    web.serve("/%E8%AF%B7%E5%81%87%201.png", png())
    assert get(link).filename == "请假 1.png"


@pytest.mark.parametrize("value", ['filename="../表.pdf"', "filename*=UTF-8''%E8%A1%A8.pdf"])
def test_the_servers_filename_is_used_without_its_path(web, value):
    link = web.serve("/download", pdf(), headers={"Content-Disposition": f"attachment; {value}"})
    assert get(link, accept=None).filename == "表.pdf"


@pytest.mark.parametrize("entry", ["example.com", " Example.COM. ", "*.example.com", f"https://{HOST}/pictures"])
def test_a_domain_may_be_written_in_the_usual_ways(web, entry):
    assert get(web.serve("/a", png()), allowed_domains=[entry]).data == png()


@pytest.mark.parametrize("domains", [[], [""], ["*"], ["."], ["ample.com"], ["other.example.com"]])
def test_nothing_is_allowed_by_accident(web, domains):
    assert failure(web.serve("/a", png()), allowed_domains=domains) is FetchCode.DOMAIN_NOT_ALLOWED


def test_a_tenants_domains_add_to_those_of_the_installation(tenant, other_tenant, web, configure):
    configure(tenant, allowed_domains=["example.org"])
    assert (allowed_domains_for(tenant), allowed_domains_for(other_tenant)) == ([HOST, "example.org"], [HOST])


REFUSED = {
    "gs://bucket/guide.png": FetchCode.STORAGE_ADDRESS,
    "http://files.example.com/a.png": FetchCode.NOT_HTTPS,
    "ftp://files.example.com/a.png": FetchCode.NOT_HTTPS,
    "https://files.slack.com/files-pri/T1-F1/a.png": FetchCode.SLACK_LINK_EXPIRED,
    "https://acme.slack.com/files/U1/F1/a.png": FetchCode.SLACK_LINK_EXPIRED,
    "https://example.com.other.test/a.png": FetchCode.DOMAIN_NOT_ALLOWED,
    "https://notexample.com/a.png": FetchCode.DOMAIN_NOT_ALLOWED,
    "https://files.example.com@other.test/a.png": FetchCode.BAD_LINK,
    "https://other.test\\.example.com/a.png": FetchCode.BAD_LINK,
    "https://files.example.com:8443/a.png": FetchCode.BAD_LINK,
    "https://[broken/a.png": FetchCode.BAD_LINK,
    "https://127.0.0.1/a.png": FetchCode.PRIVATE_ADDRESS,
    "https://[::1]/a.png": FetchCode.PRIVATE_ADDRESS,
}


@pytest.mark.parametrize(("link", "code"), REFUSED.items())
def test_a_refused_link_is_not_looked_up_whether_pasted_or_redirected_to(web, link, code):
    assert failure(link) is code
    assert web.lookups == []
    assert failure(web.redirect("/go", link)) is code
    assert web.lookups == [HOST]


@pytest.mark.parametrize("link", ["", "guide.png", "https://", "https://a..example.com/", f"https://{HOST}/a\r\nX: y"])
def test_what_is_not_a_link_is_named(link):
    assert failure(link) is FetchCode.BAD_LINK


def test_a_name_with_any_address_that_is_not_public_is_never_dialled(web):
    link = web.serve("/a", png())
    four = ["127.0.0.1", "10.1.2.3", "172.16.0.9", "192.168.1.9", "169.254.7.7", "100.64.0.9", "0.0.0.0", "224.0.1.9"]
    six = ["::1", "fd12::9", "fe80::9%eth0", "::ffff:10.1.2.3", "64:ff9b::a01:203", "2002:a01:203::", "ff0e::9"]
    for address in four + six:
        web.names[HOST] = [PUBLIC_ADDRESS, address]
        assert failure(link) is FetchCode.PRIVATE_ADDRESS, address
    assert web.dialled == []


def test_it_connects_to_the_address_that_it_checked(web):
    link, answers = web.serve("/a", png()), iter([[PUBLIC_ADDRESS], ["127.0.0.1"]])
    web.names[HOST] = lambda: next(answers)
    assert get(link).data == png()
    assert (web.lookups, web.dialled) == ([HOST], [(PUBLIC_ADDRESS, 443)])


def test_each_redirect_is_resolved_and_checked_again(web):
    link = web.redirect("/go", web.serve("/a", png(), host="cdn.example.com"))
    assert get(link).data == png()
    web.names["cdn.example.com"] = ["10.1.2.3"]
    assert failure(link) is FetchCode.PRIVATE_ADDRESS


def test_a_cdn_name_with_a_double_hyphen_is_a_name(web):
    assert get(web.serve("/a", png(), host="r1---cdn.example.com")).data == png()


def test_a_redirect_loop_ends(web):
    assert failure(web.redirect("/a/loop", "../a/loop")) is FetchCode.TOO_MANY_REDIRECTS
    assert len(web.requests) == 6


def test_the_certificate_must_be_for_the_name(web):
    link = web.serve("/a", png(), host="example.org")
    assert failure(link, allowed_domains=["example.org"]) is FetchCode.BAD_CERTIFICATE
    assert web.requests == []


def test_the_next_address_is_tried_when_one_is_dead(web):
    link = web.serve("/a", png())
    web.names[HOST], web.dead_addresses = [OTHER_ADDRESS, PUBLIC_ADDRESS], {OTHER_ADDRESS}
    assert get(link).data == png()
    web.dead_addresses.add(PUBLIC_ADDRESS)
    assert failure(link) is FetchCode.UNREACHABLE
    assert failure("https://unknown.example.com/a") is FetchCode.HOST_NOT_FOUND


UNSIZED, GZIP = {"Content-Length": None}, {"Content-Encoding": "gzip"}
CHUNKED = UNSIZED | {"Transfer-Encoding": "chunked"}
ANSWERS = {
    "login page as a picture": (200, LOGIN_PAGE, {"Content-Type": "image/png"}, FetchCode.LOGIN_REQUIRED),
    "401": (401, b"", {}, FetchCode.LOGIN_REQUIRED),
    "403": (403, b"", {}, FetchCode.LOGIN_REQUIRED),
    "expired signature": (400, b"<Error><Code>ExpiredToken</Code></Error>", {}, FetchCode.LINK_EXPIRED),
    "404 with a picture": (404, png(), {}, FetchCode.NOT_FOUND),
    "empty": (200, b"", {}, FetchCode.NOT_FOUND),
    "500": (500, b"", {}, FetchCode.SITE_ERROR),
    "part of a file": (206, png(), {}, FetchCode.SITE_ERROR),
    "page": (200, b"<html><body>Hello</body></html>", {}, FetchCode.WEB_PAGE),
    "pdf as a picture": (200, pdf(), {"Content-Type": "image/png"}, FetchCode.UNSUPPORTED_TYPE),
    "svg": (200, b"<svg/>", {"Content-Type": "image/svg+xml"}, FetchCode.UNSUPPORTED_TYPE),
    "half": (200, png()[:200], {"Content-Length": len(png())}, FetchCode.INCOMPLETE_DOWNLOAD),
    "half a chunk": (200, b"ffff\r\n" + png()[:200], CHUNKED, FetchCode.INCOMPLETE_DOWNLOAD),
    "half a gzip": (200, gzip.compress(png())[:-10], GZIP, FetchCode.INCOMPLETE_DOWNLOAD),
    "declared too large": (200, b"", {"Content-Length": LIMIT + 1}, FetchCode.TOO_LARGE),
    "too large, unsized": (200, png() + bytes(LIMIT), UNSIZED, FetchCode.TOO_LARGE),
    "too large, unzipped": (200, gzip.compress(png() + bytes(LIMIT)), GZIP, FetchCode.TOO_LARGE),
}


@pytest.mark.parametrize(("status", "body", "headers", "code"), ANSWERS.values(), ids=ANSWERS)
def test_each_bad_answer_has_its_code(web, status, body, headers, code):
    assert failure(web.serve("/a.png", body, status=status, headers=headers)) is code


def test_a_file_of_exactly_the_limit_arrives_however_it_is_framed(web):
    chunked = b"%x\r\n%b\r\n0\r\n\r\n" % (len(png()), png())
    for body, headers in [(png(), {}), (png(), UNSIZED), (chunked, CHUNKED), (gzip.compress(png()), GZIP)]:
        assert get(web.serve("/a", body, headers=headers), max_bytes=len(png())).data == png()


def test_a_redirect_to_a_sign_in_page_is_a_login_even_where_pages_are_accepted(web):
    page = web.serve("/login?next=a", b"<html><body><div id='app'></div></body></html>")
    for target in (page, "https://sso.other.test/start"):
        assert failure(web.redirect("/policy", target), accept=None) is FetchCode.LOGIN_REQUIRED


def test_an_article_with_a_login_box_in_its_margin_is_still_an_article(web):
    article = LOGIN_PAGE.replace(b"<form>", b"<p>Annual leave is ten days.</p>" * 100 + b"<form>")
    assert get(web.serve("/policy", article), accept=None).filename == "policy.html"


def test_an_allowed_slack_link_that_has_lapsed_is_named_as_such(web):
    link = web.redirect("/files-pri/T1-F1/a.png", web.serve("/", LOGIN_PAGE), host="files.slack.com")
    assert failure(link, allowed_domains=["slack.com", HOST]) is FetchCode.SLACK_LINK_EXPIRED


@pytest.mark.parametrize(
    "opening", [b"HTTP/1.1 200 OK\r\nX: ", b"HTTP/1.1 200 OK\r\n\r\n" + png()], ids=["head", "body"]
)
def test_a_trickle_cannot_stretch_the_deadline(web, opening):
    def trickle(output):
        output.write(opening)
        while not web.closing.wait(0.02):
            output.write(b"x")

    assert failure(web.serve_raw("/slow", trickle), seconds=0.4) is FetchCode.TIMED_OUT


def test_the_deadline_covers_the_lookup(web):
    web.names[HOST] = web.closing.wait
    assert failure(f"https://{HOST}/a", seconds=0.05) is FetchCode.TIMED_OUT


def test_a_failure_states_the_limit_in_both_languages_and_never_the_link(web, caplog):
    caplog.set_level(logging.DEBUG)
    link = web.serve("/a?token=hunter2", png() + bytes(LIMIT))
    with pytest.raises(FetchError) as caught:
        get(link)
    assert "limit of 1 MB" in str(caught.value)
    with translation.override("zh-hans"):
        assert str(caught.value) == caught.value.tell("zh") == "文件超过了 1 MB 的上限。"
    assert "code=too_large" in caplog.text
    assert "hunter2" not in caplog.text + "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_code_has_its_own_sentence(language):
    assert len({FetchError(code).tell(language) for code in FetchCode}) == len(FetchCode)
