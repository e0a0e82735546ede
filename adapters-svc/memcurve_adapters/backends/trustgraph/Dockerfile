ARG PYTHON_IMAGE=python:3.12.11-slim-bookworm
FROM ${PYTHON_IMAGE}
COPY requirements.txt /trustgraph/
RUN pip install --no-cache-dir --disable-pip-version-check -r /trustgraph/requirements.txt
COPY serve.py gateway.py workspace.json language.py language.yaml prompts.yaml /trustgraph/
ENV PYTHONUNBUFFERED=1
CMD ["python", "-I", "/trustgraph/serve.py", "0.0.0.0"]
