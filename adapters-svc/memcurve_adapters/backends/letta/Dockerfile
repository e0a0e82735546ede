ARG PYTHON_IMAGE=python:3.12.11-slim-bookworm
FROM ${PYTHON_IMAGE}
COPY requirements.txt /letta/
RUN pip install --no-cache-dir --disable-pip-version-check -r /letta/requirements.txt
COPY serve.py /letta/
CMD ["python", "-I", "-u", "/letta/serve.py", "0.0.0.0"]
