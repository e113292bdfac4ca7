// Conjugate gradients from library calls alone, so the scalars are on the host.
#include "gpu/cg.cuh"
#include "gpu/cublas.cuh"

#include <cusparse.h>

namespace {

using ::check;

void check(cusparseStatus_t status, const char *call) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    throw std::runtime_error(std::string(call) + ": " + cusparseGetErrorString(status));
}

class Libraries : public CgTrial {
  const double zero = 0, one = 1;
  Owned<cublasHandle_t> blas;
  Owned<cusparseHandle_t> sparse;
  Owned<cusparseSpMatDescr_t> matrix;
  Owned<cusparseDnVecDescr_t> p_vector = describe_vector(p), ap_vector = describe_vector(ap);
  std::shared_ptr<char> workspace;

  Owned<cusparseDnVecDescr_t> describe_vector(double *values) const {
    cusparseDnVecDescr_t vector = nullptr;
    CHECK(cusparseCreateDnVec(&vector, n, values, CUDA_R_64F));
    return {vector, cusparseDestroyDnVec};
  }

  void describe_matrix() {
    cusparseSpMatDescr_t described = nullptr;
    CHECK(cusparseCreateCsr(&described, n, n, system->host->entries(), system->row_start.get(), system->columns.get(),
                            system->values.get(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                            CUDA_R_64F));
    matrix = {described, cusparseDestroySpMat};
  }

  void open_libraries() {
    blas = open_cublas(stream);
    cusparseHandle_t sparse_handle = nullptr;
    CHECK(cusparseCreate(&sparse_handle));
    sparse = {sparse_handle, cusparseDestroy};
    CHECK(cusparseSetStream(sparse_handle, stream));
  }

  // The three functions of a product differ only in their last argument.
  template <class Function, class Last> cusparseStatus_t product(Function function, Last last) const {
    return function(sparse.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix.get(), p_vector.get(), &zero,
                    ap_vector.get(), CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, last);
  }

  double dot(const double *u, const double *v) const {
    double sum = 0;
    CHECK(cublasDdot(blas.get(), n, u, 1, v, 1, &sum));
    return sum;
  }

  void add_scaled(double *to, double scale, const double *v) const {
    CHECK(cublasDaxpy(blas.get(), n, &scale, v, 1, to, 1));
  }

  // As a sum of square matrices this is one pass, where scal and axpy would be two.
  void update_p(double beta) const {
    const int side = static_cast<int>(system->host->side);
    CHECK(cublasDgeam(blas.get(), CUBLAS_OP_N, CUBLAS_OP_N, side, side, &one, r, side, &beta, p, side, p, side));
  }

public:
  Libraries(const CgProblem &given, const Shared<DeviceSystem> &input) : CgTrial(given, input) {
    open_libraries();
    describe_matrix();
    size_t size = 0;
    CHECK(product(cusparseSpMV_bufferSize, &size));
    workspace = device_array<char>(static_cast<int64_t>(size) + 1);
    CHECK(product(cusparseSpMV_preprocess, workspace.get()));
    stream.wait();
  }

  int64_t solve() override {
    launch_start();
    int64_t iterations = 0;
    for (double rr = dot(r, r); problem.goes_on(iterations, rr); ++iterations) {
      CHECK(product(cusparseSpMV, workspace.get()));
      const double alpha = rr / dot(p, ap);
      add_scaled(x, alpha, p);
      add_scaled(r, -alpha, ap);
      const double next_rr = dot(r, r);
      update_p(next_rr / rr);
      rr = next_rr;
    }
    return iterations;
  }
};

} // namespace

MakeTrial cublas_cg(const CgProblem &problem, const Shared<DeviceSystem> &system) {
  return trial<Libraries>(problem, system);
}
