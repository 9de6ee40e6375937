BROWSER = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"


async def test_a_browser_that_is_lost_gets_a_page_with_a_way_back(gateway, visit):
    for person in ("ada", None):
        visitor = await visit(gateway, person)
        visitor.http.headers["Accept"] = BROWSER
        for path in ("/nowhere", "/requests/a/b/c", "/v1-notes"):
            page = await visitor.get(path)

            assert page.status == 404
            assert "There is no page at this address." in page.text
            assert page.href("Back to the inbox") == "/"
            assert "default-src 'none'" in page.response.headers["Content-Security-Policy"]


async def test_a_browser_that_opens_the_address_of_a_form_gets_a_page(gateway, visit):
    row, visitor = await gateway.approval(), await visit(gateway, "ada")
    visitor.http.headers["Accept"] = BROWSER
    for path in ("/bulk", "/logout", f"/requests/{row['hitlId']}/cancel"):
        page = await visitor.get(path)

        assert page.status == 405
        assert "nothing was changed" in page.text
        assert page.href("Back to the inbox") == "/"

    for path, accept in (("/v1/grants/x/revoke", BROWSER), ("/bulk", "*/*")):
        response = await gateway.http.get(path, headers={"Accept": accept})
        assert response.json()["error"]["code"] == "method_not_allowed"


async def test_the_api_and_programs_get_json_for_an_unknown_path(gateway):
    for path, accept in (("/v1/nowhere", BROWSER), ("/v1", BROWSER), ("/nowhere", "*/*")):
        response = await gateway.http.get(path, headers={"Accept": accept})

        assert (response.status_code, response.json()["error"]["code"]) == (404, "not_found")
