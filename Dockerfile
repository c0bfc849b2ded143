FROM python:3.11-slim AS build
RUN apt-get update && apt-get install --yes --no-install-recommends g++
# Without this, hnswlib is built for the building machine's processor alone.
ENV HNSWLIB_NO_NATIVE=1
RUN python -m venv /opt/edgecount
COPY . /source
RUN /opt/edgecount/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.11-slim
RUN useradd --create-home --uid 10001 edgecount \
    && install --directory --owner edgecount /data
COPY --from=build /opt/edgecount /opt/edgecount
ENV PATH=/opt/edgecount/bin:$PATH \
    EDGECOUNT_DATA_DIR=/data \
    NUMBA_CACHE_DIR=/home/edgecount/kernels
USER edgecount
WORKDIR /home/edgecount
# On another kind of processor, the first start compiles again.
RUN edgecount compile
EXPOSE 8000
CMD ["edgecount", "serve", "--host", "0.0.0.0"]
