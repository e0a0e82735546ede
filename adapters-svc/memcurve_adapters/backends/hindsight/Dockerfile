ARG PYTHON_IMAGE=python:3.12.11-slim-bookworm
FROM ${PYTHON_IMAGE}
COPY requirements.txt /hindsight/
RUN pip install --no-cache-dir --disable-pip-version-check -r /hindsight/requirements.txt
COPY serve.py /hindsight/
CMD ["python", "-I", "-u", "/hindsight/serve.py", "0.0.0.0"]
