ARG PYTHON_IMAGE=python:3.12.11-slim-bookworm
FROM ${PYTHON_IMAGE}
COPY requirements.txt /openviking/
RUN pip install --no-cache-dir --disable-pip-version-check -r /openviking/requirements.txt
COPY serve.py /openviking/
CMD ["python", "-I", "-u", "/openviking/serve.py", "0.0.0.0", "/data"]
