"""Swagger UI, from the files that fastapi-offline serves."""

from fastapi import APIRouter, Request
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse

STATIC_URL = "/static-offline-docs"
# Swagger UI would otherwise send the schema's address to an online validator.
_SWAGGER_PARAMETERS = {"validatorUrl": None, "defaultModelsExpandDepth": 0}
# Its Reset button clears the selected files, but leaves their names in the file inputs.
_CLEAR_FILE_INPUTS_SCRIPT = b"""<script>
document.addEventListener("click", ({ target }) => {
  const route = target.matches(".reset") && target.closest(".opblock");
  if (route) for (const input of route.querySelectorAll("[type=file]")) input.value = "";
});
</script></body>"""


def create_router() -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/docs")
    async def get_swagger_ui(request: Request) -> HTMLResponse:
        root = request.scope.get("root_path", "")
        page = get_swagger_ui_html(
            openapi_url=f"{root}{request.app.openapi_url}",
            title="riskbound - Swagger UI",
            swagger_js_url=f"{root}{STATIC_URL}/swagger-ui-bundle.js",
            swagger_css_url=f"{root}{STATIC_URL}/swagger-ui.css",
            swagger_favicon_url=f"{root}{STATIC_URL}/favicon.png",
            swagger_ui_parameters=_SWAGGER_PARAMETERS,
        )
        return HTMLResponse(bytes(page.body).replace(b"</body>", _CLEAR_FILE_INPUTS_SCRIPT))

    return router
