"""``streamlit run app.py``: Mien on this machine only. ``mien serve`` hosts it on a LAN."""

import streamlit as st
from starlette.middleware import Middleware

from fer_app.hosting.access import LocalAccess
from fer_app.hosting.middleware import AccessMiddleware
from fer_app.server import lifespan
from fer_app.server.routes import ROUTES
from fer_app.server.upload_budget import UploadBudgetMiddleware
from fer_app.ui import navigation
from fer_core.common.settings import get_settings

get_settings()  # an invalid setting stops the start
policy = LocalAccess()
# `streamlit run` finds the app by parsing this assignment.
app = st.App(
    navigation.create_entrypoint(policy),
    routes=ROUTES,
    middleware=[Middleware(AccessMiddleware, policy), Middleware(UploadBudgetMiddleware)],
    lifespan=lifespan.run_lifespan,
)
